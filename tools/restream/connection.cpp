#include "tools/restream/connection.h"

#include <gst/app/gstappsink.h>
#include <gst/video/video.h>

#include "tools/restream/filters.h"
#include "tools/restream/source.h"

namespace cudafilters::restream {
namespace {

using Kind = Failure::Kind;

constexpr GstClockTime kPollTime = 100 * GST_MSECOND;
constexpr GstClockTime kTimeToConnect = 10 * GST_SECOND;
// Longer than cameras take between key frames.
constexpr GstClockTime kTimeToDecode = 30 * GST_SECOND;
// A decoder that is further behind skips to the next key frame.
constexpr GstClockTime kMaxDecoderLag = GST_SECOND;
// Recorders cut at key frames.
constexpr GstClockTime kKeyFrameInterval = 2 * GST_SECOND;
constexpr int kAssumedFrameRate = 25;

// Deep enough that neither stream waits for the other in a badly interleaved file.
GstElement* add_deep_queue(const Pipeline& pipeline) {
  return pipeline.add("queue", {{"max-size-buffers", "1000"},
                                {"max-size-bytes", std::to_string(64 << 20)},
                                {"max-size-time", std::to_string(5 * GST_SECOND)}});
}

void append(std::vector<GstElement*>& chain, const std::vector<GstElement*>& more) {
  chain.insert(chain.end(), more.begin(), more.end());
}

}  // namespace

Connection::Connection(const CameraConfig& camera, const Gpu* gpu, Fallbacks fallbacks,
                       Broadcast& broadcast, Vitals& vitals)
    : camera_(camera), gpu_(gpu), fallbacks_(fallbacks), broadcast_(broadcast), vitals_(vitals) {
  if (gpu != nullptr) gst_element_set_context(pipeline_.get(), gpu->context.get());

  filter_queue_ = add_leaky_queue();
  std::vector<GstElement*> chain{filter_queue_};
  append(chain, add_filters(pipeline_, camera));
  denoiser_ = chain[1];
  GstElement* encoder_queue = chain.emplace_back(add_leaky_queue());
  encoder_ = add_video_encoder(pipeline_, camera.bitrate, fallbacks.no_nvenc ? nullptr : gpu);
  append(chain, encoder_.elements);
  chain.push_back(add_sink(&Broadcast::send_video));
  link(chain);
  add_probe(encoder_queue, "src", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
            [this](GstPad* pad, auto* info) {
              if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) return before_encoder(pad);
              if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS)
                note_caps(info);
              return GST_PAD_PROBE_OK;
            });
  add_probe(chain.back(), "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](auto*, auto*) {
    has_encoded_ = true;
    return GST_PAD_PROBE_REMOVE;
  });

  Outlets outlets{std::bind_front(&Connection::link_video, this), {}};
  if (camera.audio && !fallbacks.no_audio)
    outlets.audio = std::bind_front(&Connection::link_audio, this);
  const bool over_udp = camera.transport == Transport::kUdp || fallbacks.no_tcp;
  source_ = camera.is_file ? add_file_source(pipeline_, camera.location, outlets)
                           : add_rtsp_source(pipeline_, camera, over_udp, outlets);
}

// It rides out a burst from the network, and drops the oldest frame when the machine is too slow.
GstElement* Connection::add_leaky_queue() {
  GstElement* queue = pipeline_.add("queue", {{"leaky", "downstream"},
                                              {"max-size-buffers", "4"},
                                              {"max-size-bytes", "0"},
                                              {"max-size-time", "0"}});
  on_signal(queue, "overrun", [this] { vitals_.drops++; });
  return queue;
}

GstElement* Connection::add_sink(void (Broadcast::*send)(GstSample*, GstClockTime)) {
  GstElement* sink = pipeline_.add("appsink", {{"async", "false"},
                                               {"emit-signals", "true"},
                                               {"enable-last-sample", "false"},
                                               {"sync", "false"}});
  on_signal(sink, "new-sample", [this, sink, send] {
    const Owned<GstSample> sample(gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 0));
    if (!sample) return GST_FLOW_OK;
    const GstClockTime time =
        gst_segment_to_running_time(gst_sample_get_segment(sample.get()), GST_FORMAT_TIME,
                                    GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())));
    pipeline_.guarded([&] {
      (broadcast_.*send)(sample.get(), GST_CLOCK_TIME_IS_VALID(time)
                                           ? time + gst_element_get_base_time(pipeline_.get())
                                           : now());
    });
    return GST_FLOW_OK;
  });
  return sink;
}

void Connection::link_video(GstPad* pad, const GstCaps* caps) {
  GstElement* queue = add_deep_queue(pipeline_);
  add_probe(queue, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this, queue](auto*, auto* info) {
    return before_decoder(queue, GST_PAD_PROBE_INFO_BUFFER(info));
  });
  decoder_ = add_video_decoder(pipeline_, caps, fallbacks_.no_nvdec ? nullptr : gpu_);
  std::vector<GstElement*> chain{queue};
  append(chain, decoder_.elements);
  if (camera_.is_file) {
    // The clock starts at the first picture, or the time to open the file would come as a burst.
    GstElement* pacer = chain.emplace_back(pipeline_.add("clocksync"));
    add_probe(pacer, "sink", GST_PAD_PROBE_TYPE_BUFFER, [pacer](auto*, auto*) {
      gst_element_post_message(pacer,
                               gst_message_new_request_state(GST_OBJECT(pacer), GST_STATE_PLAYING));
      return GST_PAD_PROBE_REMOVE;
    });
  }
  link({chain.back(), filter_queue_});
  start_behind(pad, chain);
}

void Connection::link_audio(GstPad* pad, const GstCaps* caps) {
  std::vector<GstElement*> chain{add_deep_queue(pipeline_)};
  append(chain, add_audio_adapter(pipeline_, caps));
  if (camera_.is_file) chain.push_back(pipeline_.add("clocksync"));
  chain.push_back(add_sink(&Broadcast::send_audio));
  for (GstElement* element : chain) blame(element, Kind::kAudio);
  start_behind(pad, chain);
}

GstPadProbeReturn Connection::before_decoder(GstElement* queue, GstBuffer* buffer) {
  last_data_ = now();
  if (camera_.is_file) return GST_PAD_PROBE_OK;
  guint64 lag = 0;
  g_object_get(queue, "current-level-time", &lag, nullptr);
  needs_key_frame_ =
      lag > kMaxDecoderLag ||
      (needs_key_frame_ && GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT));
  if (!needs_key_frame_) return GST_PAD_PROBE_OK;
  vitals_.drops++;
  return GST_PAD_PROBE_DROP;
}

GstPadProbeReturn Connection::before_encoder(GstPad* pad) {
  const GstClockTime time = now();
  vitals_.frames++;
  vitals_.last_frame = time;
  broadcast_.note_frame();
  // The first frame is encoded for nobody, so that a fault shows before a client comes.
  if (has_encoded_ && broadcast_.clients() == 0) return GST_PAD_PROBE_DROP;
  if (broadcast_.take_key_frame_request() || time - last_key_frame_ >= kKeyFrameInterval) {
    last_key_frame_ = time;
    gst_pad_push_event(
        pad, gst_video_event_new_downstream_force_key_unit(GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE,
                                                           GST_CLOCK_TIME_NONE, TRUE, 0));
  }
  return GST_PAD_PROBE_OK;
}

void Connection::note_caps(GstPadProbeInfo* info) {
  GstCaps* caps = nullptr;
  gst_event_parse_caps(GST_PAD_PROBE_INFO_EVENT(info), &caps);
  GstVideoInfo video;
  if (gst_video_info_from_caps(&video, caps) == FALSE) return;
  vitals_.width = video.width;
  vitals_.height = video.height;
  if (video.fps_n != 0) return;
  // With no frame rate, x264 holds each frame until the next tells how long it lasted.
  const Owned<GstCaps> with_rate(gst_caps_copy(caps));
  gst_caps_set_simple(with_rate.get(), "framerate", GST_TYPE_FRACTION, kAssumedFrameRate, 1,
                      nullptr);
  gst_event_unref(GST_PAD_PROBE_INFO_EVENT(info));
  info->data = gst_event_new_caps(with_rate.get());
}

void Connection::run(const std::stop_token& stop, const Reports& reports) {
  gst_element_set_state(pipeline_.get(), camera_.is_file ? GST_STATE_PAUSED : GST_STATE_PLAYING);
  while (!stop.stop_requested()) {
    const Owned<GstMessage> message = pipeline_.pop(
        GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_REQUEST_STATE,
        kPollTime);
    if (has_encoded_) {
      double noise = 0;
      g_object_get(denoiser_, "measured-sigma", &noise, nullptr);
      vitals_.noise = noise;
      reports.playing(description());
    }
    if (message && GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS) {
      if (!camera_.is_file) throw Failure("the camera ended the stream", Kind::kCameraAbsent);
      if (!has_encoded_) throw Failure("the file has no frame that can be decoded");
      return;
    }
    if (message) handle(message.get(), stop, reports);
    check_signal();
  }
}

void Connection::handle(GstMessage* message, const std::stop_token& stop, const Reports& reports) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_REQUEST_STATE) {
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    const bool is_from_camera =
        !camera_.is_file && gst_object_has_as_ancestor(message->src, GST_OBJECT(source_)) != FALSE;
    throw is_from_camera ? rtsp_failure(message, camera_, stop) : failure_of(message);
  } else if (message->src == GST_OBJECT(denoiser_)) {
    g_autoptr(GError) warning = nullptr;
    gst_message_parse_warning(message, &warning, nullptr);
    reports.warning(warning->message);
  }
}

void Connection::check_signal() const {
  const GstClockTime timeout = camera_.timeout_seconds * GST_SECOND;
  const auto is_over = [](GstClockTime since, GstClockTime limit) { return now() > since + limit; };
  const GstClockTime last_data = last_data_;
  if (last_data == 0 && is_over(started_, std::max(timeout, kTimeToConnect))) {
    if (camera_.is_file) throw Failure("the file has no video");
    throw Failure("the camera does not answer, or sends no video", Kind::kCameraAbsent);
  }
  if (last_data != 0 && !camera_.is_file && is_over(last_data, timeout)) {
    throw Failure("the camera sent no video for " + std::to_string(camera_.timeout_seconds) + " s",
                  Kind::kCameraAbsent);
  }
  if (is_over(std::max(started_, vitals_.last_frame.load()), timeout + kTimeToDecode))
    throw Failure("no frame could be decoded and denoised for half a minute");
}

std::string Connection::description() const {
  int backend = 0;
  g_object_get(denoiser_, "active-backend", &backend, nullptr);
  const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(denoiser_), "backend");
  return "playing " + std::to_string(vitals_.width) + "x" + std::to_string(vitals_.height) +
         (gpu_ != nullptr ? " on GPU " + std::to_string(gpu_->id) : "") + " through " +
         decoder_.codec + ", cudabm3d (" +
         g_enum_get_value(G_PARAM_SPEC_ENUM(spec)->enum_class, backend)->value_nick + ") and " +
         encoder_.codec;
}

}  // namespace cudafilters::restream
