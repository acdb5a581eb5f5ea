#include "tools/restream/ingest/connection.h"

#include <gst/app/gstappsink.h>
#include <gst/base/gstbasesrc.h>

#include "tools/common/log.h"
#include "tools/common/orientation.h"
#include "tools/restream/ingest/rtsp/rtsp_source.h"
#include "tools/restream/stream/audio.h"

namespace cudafilters::restream::ingest {
namespace {

using common::add_probe;
using common::append;
using common::Failure;
using common::now;

constexpr GstClockTime kPollTime = 100 * GST_MSECOND;
// A queue of decoded frames holds four, or the whole latency if that is longer than four at 25 a
// second.
constexpr int kShortQueueFrames = 4;
constexpr int kShortQueueMs = 160;
constexpr int kHighestFrameRate = 60;

// Deep enough that neither stream waits for the other in a badly interleaved file.
GstElement* add_deep_queue(const common::Pipeline& pipeline) {
  return pipeline.add("queue", {{"max-size-buffers", "1000"},
                                {"max-size-bytes", std::to_string(64 << 20)},
                                {"max-size-time", std::to_string(5 * GST_SECOND)}});
}

// In kbit/s. A quarter of a bit for each pixel keeps what a detector needs, at low frame rates too.
int bitrate_of(const config::Substream& substream, int limit) {
  constexpr double kBitsPerPixel = 0.25;
  constexpr double kLowest = 100;
  const double rate =
      kBitsPerPixel * substream.width * substream.height * substream.frame_rate / 1000;
  return static_cast<int>(std::min<double>(std::max(rate, kLowest), limit));
}

bool is_from_a_filter(GstMessage* message) {
  GstElementFactory* factory =
      GST_IS_ELEMENT(message->src) ? gst_element_get_factory(GST_ELEMENT(message->src)) : nullptr;
  if (factory == nullptr) return false;
  const std::string name = GST_OBJECT_NAME(factory);
  return name == "cudabm3d" || name == "cudagaussianblur";
}

void write(stream::Stream& stream, stream::Track track, GstSample* sample, GstClockTime time) {
  if (track == stream::kVideo) return stream.write_video(sample, time);
  const Owned<GstCaps> checked = stream.audio_format();
  if (!checked || gst_caps_is_equal(checked.get(), gst_sample_get_caps(sample)) == FALSE)
    stream::check_payloadable(sample);
  stream.write_audio(sample, time);
}

// Motion JPEG over HTTP has no timestamps of its own.
void stamp_on_arrival(GstElement* queue) {
  add_probe(queue, "sink", GST_PAD_PROBE_TYPE_BUFFER, [queue](GstPad*, GstPadProbeInfo* info) {
    if (GST_BUFFER_PTS_IS_VALID(info->data)) return GST_PAD_PROBE_OK;
    info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    GST_BUFFER_PTS(info->data) = now() - gst_element_get_base_time(queue);
    return GST_PAD_PROBE_OK;
  });
}

// A URI may be a recording, or a playlist whose parts come faster than they play.
GstElement* add_pacer(const common::Pipeline& pipeline) {
  return pipeline.add("clocksync", {{"sync-to-first", "true"}});
}

}  // namespace

Connection::Connection(const config::CameraSettings& camera, const common::Gpu* gpu,
                       Fallbacks fallbacks, Feed& feed, std::stop_token stop)
    : settings_(camera.source),
      gpu_(gpu),
      fallbacks_(fallbacks),
      feed_(feed),
      stop_(std::move(stop)),
      watchdog_(camera.source, now()) {
  if (gpu != nullptr) gst_element_set_context(pipeline_.get(), gpu->context.get());
  add_filters_and_encoders(camera);

  PadHandlers handlers{std::bind_front(&Connection::link_video, this), {}};
  if (settings_.audio && !fallbacks.no_audio)
    handlers.audio = std::bind_front(&Connection::link_audio, this);
  const bool over_udp = settings_.transport == config::Transport::kUdp || fallbacks.no_tcp;
  if (settings_.kind == config::SourceKind::kRtsp) {
    source_ = std::make_unique<rtsp::RtspSource>(pipeline_, settings_, over_udp, handlers,
                                                 [this] { watchdog_.note_data(now()); });
  } else {
    source_ = add_plain_source(pipeline_, settings_, handlers);
  }
}

void Connection::add_filters_and_encoders(const config::CameraSettings& camera) {
  filter_queue_ = add_leaky_queue();
  GstElement* encoder_queue = add_leaky_queue();
  GstElement* after_filters = camera.substream ? pipeline_.add("tee") : encoder_queue;
  filters_.emplace(pipeline_, filter_queue_, after_filters, gpu_, feed_, stop_);
  add_probe(encoder_queue, "src", GST_PAD_PROBE_TYPE_BUFFER, [this](auto*, auto*) {
    count_frame();
    return GST_PAD_PROBE_OK;
  });
  const common::Gpu* gpu = fallbacks_.no_nvenc ? nullptr : gpu_;
  encoder_.emplace(pipeline_, encoder_queue, add_sink(*feed_.stream, stream::kVideo),
                   Encoder::Settings{camera.bitrate, {}, gpu}, *feed_.stream);
  if (!camera.substream) return;
  common::link({after_filters, encoder_queue});
  add_substream(after_filters, {bitrate_of(*camera.substream, camera.bitrate), camera.substream,
                                fallbacks_.no_gpu_for_substream ? nullptr : gpu});
}

void Connection::add_substream(GstElement* tee, const Encoder::Settings& settings) try {
  GstElement* queue = add_leaky_queue();
  substream_encoder_.emplace(pipeline_, queue, add_sink(*feed_.substream, stream::kVideo), settings,
                             *feed_.substream);
  common::link({tee, queue});
} catch (const Failure& failure) {
  // NVENC refuses very small pictures, which is no reason to take it from the main stream.
  throw Failure(failure.what(), Failure::Kind::kSubstream);
}

// It holds a burst from the network as long as the latency, and drops the oldest frame when the
// machine is too slow.
GstElement* Connection::add_leaky_queue() {
  const bool is_long = settings_.latency_ms > kShortQueueMs;
  const int frames = is_long ? settings_.latency_ms * kHighestFrameRate / 1000 : kShortQueueFrames;
  const GstClockTime time = is_long ? settings_.latency_ms * GST_MSECOND : 0;
  GstElement* queue = pipeline_.add("queue", {{"leaky", "downstream"},
                                              {"max-size-buffers", std::to_string(frames)},
                                              {"max-size-bytes", "0"},
                                              {"max-size-time", std::to_string(time)}});
  common::on_signal(queue, "overrun", [this] { feed_.counters.drops++; });
  return queue;
}

// It writes each sample to the stream, with its time on the system clock.
GstElement* Connection::add_sink(stream::Stream& stream, stream::Track track) {
  GstElement* sink = pipeline_.add("appsink", {{"async", "false"},
                                               {"emit-signals", "true"},
                                               {"enable-last-sample", "false"},
                                               {"sync", "false"}});
  common::on_signal(sink, "new-sample", [this, sink, &stream, track] {
    const Owned<GstSample> sample(gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 0));
    if (!sample) return GST_FLOW_OK;
    const GstClockTime running_time =
        gst_segment_to_running_time(gst_sample_get_segment(sample.get()), GST_FORMAT_TIME,
                                    GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())));
    const GstClockTime time = GST_CLOCK_TIME_IS_VALID(running_time)
                                  ? running_time + gst_element_get_base_time(pipeline_.get())
                                  : now();
    pipeline_.guarded([&] { write(stream, track, sample.get(), time); });
    return GST_FLOW_OK;
  });
  return sink;
}

void Connection::note_if_recording(GstPad* pad) {
  if (settings_.kind != config::SourceKind::kUri) return;
  gint64 length = 0;
  const bool has_length =
      gst_pad_query_duration(pad, GST_FORMAT_TIME, &length) != FALSE && length > 0;
  if (has_length) watchdog_.note_recording();
}

void Connection::link_video(GstPad* pad, const GstCaps* caps) {
  note_if_recording(pad);
  GstElement* queue = add_deep_queue(pipeline_);
  add_probe(queue, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this, queue](auto*, auto* info) {
    return before_decoder(queue, GST_PAD_PROBE_INFO_BUFFER(info));
  });
  decoder_ = common::add_video_decoder(pipeline_, caps, fallbacks_.no_nvdec ? nullptr : gpu_);
  std::vector<GstElement*> chain{queue};
  append(chain, decoder_.elements);
  append(chain, common::add_upright_turn(pipeline_, pad));
  if (settings_.kind == config::SourceKind::kFile) {
    // The pipeline goes to PLAYING only at the first decoded frame. If its clock ran while the file
    // was being opened, the first frames would be late and leave in a burst.
    GstElement* pacer = chain.emplace_back(pipeline_.add("clocksync"));
    add_probe(pacer, "sink", GST_PAD_PROBE_TYPE_BUFFER, [pacer](auto*, auto*) {
      gst_element_post_message(pacer,
                               gst_message_new_request_state(GST_OBJECT(pacer), GST_STATE_PLAYING));
      return GST_PAD_PROBE_REMOVE;
    });
  } else if (settings_.kind == config::SourceKind::kUri) {
    if (common::media_type(caps) == "image/jpeg") stamp_on_arrival(queue);
    // A playlist's data comes seconds apart, so the watchdog looks at the paced frames.
    GstElement* pacer = chain.emplace_back(add_pacer(pipeline_));
    add_probe(pacer, "src", GST_PAD_PROBE_TYPE_BUFFER, [this](auto*, auto*) {
      watchdog_.note_data(now());
      return GST_PAD_PROBE_OK;
    });
  }
  common::link({chain.back(), filter_queue_});
  common::attach_chain(pad, chain);
}

void Connection::link_audio(GstPad* pad, const GstCaps* caps) {
  std::vector<GstElement*> chain{add_deep_queue(pipeline_)};
  append(chain, stream::add_audio_adapter(pipeline_, caps));
  if (settings_.kind == config::SourceKind::kFile) chain.push_back(pipeline_.add("clocksync"));
  if (settings_.kind == config::SourceKind::kUri) chain.push_back(add_pacer(pipeline_));
  chain.push_back(add_sink(*feed_.stream, stream::kAudio));
  for (GstElement* element : chain) common::tag_errors(element, Failure::Kind::kAudio);
  common::attach_chain(pad, chain);
}

GstPadProbeReturn Connection::before_decoder(GstElement* queue, GstBuffer* buffer) {
  const GstClockTime time = now();
  watchdog_.note_data(time);
  // The other kinds are read ahead, so a queue before their decoder is no backlog.
  if (settings_.kind != config::SourceKind::kRtsp) return GST_PAD_PROBE_OK;
  guint64 lag = 0;
  g_object_get(queue, "current-level-time", &lag, nullptr);
  if (decoder_gate_.admit(!GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT), lag, time))
    return GST_PAD_PROBE_OK;
  feed_.counters.drops++;
  return GST_PAD_PROBE_DROP;
}

void Connection::count_frame() {
  const GstClockTime time = now();
  feed_.counters.frames++;
  feed_.counters.last_frame = time;
  watchdog_.note_frame(time);
  feed_.stream->count_frame();
}

void Connection::run(const Callbacks& callbacks) {
  gst_element_set_state(pipeline_.get(), settings_.kind == config::SourceKind::kFile
                                             ? GST_STATE_PAUSED
                                             : GST_STATE_PLAYING);
  while (!stop_.stop_requested()) {
    const Owned<GstMessage> message = pipeline_.pop(
        GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_REQUEST_STATE,
        kPollTime);
    if (encoder_->has_worked()) callbacks.on_playing(description());
    if (message && GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS) {
      if (!watchdog_.is_recording())
        throw Failure("the camera ended the stream", Failure::Kind::kSourceAbsent);
      if (!encoder_->has_worked()) throw Failure("the file has no frame that can be decoded");
      return;
    }
    if (message) handle(message.get(), callbacks);
    if (gpu_ != nullptr && gpu_->turnstile.has_become_the_limit(now())) {
      common::log("GPU " + std::to_string(gpu_->id),
                  "the GPU is the limit, so its cameras share it and drop frames. Use fewer or "
                  "smaller streams, or cudabm3d.preset=fast.");
    }
    if (source_->has_answered()) watchdog_.note_answer();
    watchdog_.check(now());
  }
}

void Connection::handle(GstMessage* message, const Callbacks& callbacks) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_REQUEST_STATE) {
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    // urisourcebin removes a source that fails to start, which then has no ancestor.
    const bool is_from_source =
        gst_object_has_as_ancestor(message->src, GST_OBJECT(source_->element())) != FALSE ||
        GST_IS_BASE_SRC(message->src);
    throw is_from_source ? source_->explain(message, stop_) : common::failure_of(message);
  } else if (is_from_a_filter(message)) {
    g_autoptr(GError) warning = nullptr;
    gst_message_parse_warning(message, &warning, nullptr);
    callbacks.on_warning(warning->message);
  }
}

std::string Connection::description() const {
  return "playing " + std::to_string(feed_.counters.width) + "x" +
         std::to_string(feed_.counters.height) +
         (gpu_ != nullptr ? " on GPU " + std::to_string(gpu_->id) : "") + " through " +
         decoder_.factory + ", cudabm3d (" + filters_->active_backend() + ") and " +
         encoder_->description() +
         (substream_encoder_ ? "; the substream through " + substream_encoder_->description() : "");
}

}  // namespace cudafilters::restream::ingest
