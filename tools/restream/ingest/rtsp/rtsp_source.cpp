#include "tools/restream/ingest/rtsp/rtsp_source.h"

#include <gst/rtp/gstrtpbuffer.h>

#include "tools/restream/ingest/rtsp/failure.h"

namespace cudafilters::restream::ingest::rtsp {
namespace {

using common::add_probe;
using common::Failure;
using common::on_signal;

NalFormat nal_format_in(GstBuffer* packet) {
  GstRTPBuffer mapped = GST_RTP_BUFFER_INIT;
  if (gst_rtp_buffer_map(packet, GST_MAP_READ, &mapped) == FALSE) return NalFormat::kUnknown;
  const NalFormat format =
      nal_format_of({static_cast<const guint8*>(gst_rtp_buffer_get_payload(&mapped)),
                     gst_rtp_buffer_get_payload_len(&mapped)});
  gst_rtp_buffer_unmap(&mapped);
  return format;
}

// Replaces the described caps, with their parameter sets, by bare ones for the format.
GstElement* add_caps_correction(const common::Pipeline& pipeline, const VideoFormat& format) {
  const std::string caps = "application/x-rtp, media=video, clock-rate=90000, encoding-name=";
  return pipeline.add("capssetter", {{"caps", caps + format.encoding_name}, {"replace", "true"}});
}

}  // namespace

void hide_harmless_complaint() {
  g_log_set_handler(
      "GStreamer", G_LOG_LEVEL_CRITICAL,
      [](const char* domain, GLogLevelFlags level, const char* text, gpointer) {
        if (!g_str_has_prefix(text, kHarmlessComplaint))
          g_log_default_handler(domain, level, text, nullptr);
      },
      nullptr);
}

RtspSource::RtspSource(const common::Pipeline& pipeline, const config::SourceSettings& camera,
                       bool over_udp, PadHandlers handlers, std::function<void()> on_packet)
    : pipeline_(pipeline),
      camera_(camera),
      over_udp_(over_udp),
      handlers_(std::move(handlers)),
      on_packet_(std::move(on_packet)),
      source_(pipeline.add("rtspsrc", {{"latency", std::to_string(camera.latency_ms)}})),
      dialogue_(source_, camera.login) {
  g_object_set(source_, "location", camera.location.c_str(), nullptr);
  const std::string tls = camera.location.starts_with("rtsps") ? "+tls" : "";
  common::set_properties(source_, {{"protocols", (over_udp ? "udp" : "tcp") + tls}});
  if (!tls.empty()) certificate_check_.emplace(pipeline, source_, camera.tls_fingerprint);

  on_signal(source_, "on-sdp", [this](GstSDPMessage* description) {
    repair_description(description);
    pipeline_.guarded([&] { choose_tracks(description); });
  });
  on_signal(source_, "select-stream", [this](guint index, GstCaps*) -> gboolean {
    return static_cast<gboolean>(track_of(index) != nullptr);
  });
  on_signal(source_, "new-manager", [this](GstElement* manager) {
    on_signal(manager, "pad-added", [this](GstPad* pad) { watch_input(pad); });
  });
  on_signal(source_, "pad-added",
            [this](GstPad* pad) { pipeline_.guarded([&] { link_pad(pad); }); });
}

void RtspSource::choose_tracks(const GstSDPMessage* description) {
  video_.emplace(choose_video(description), !over_udp_);
  audio_.reset();
  if (const std::optional<Media> audio = choose_audio(description); audio && handlers_.audio)
    audio_.emplace(*audio, !over_udp_);
}

RtspSource::Track* RtspSource::track_of(guint index) {
  if (video_ && video_->index == index) return &*video_;
  return audio_ && audio_->index == index ? &*audio_ : nullptr;
}

void RtspSource::watch_input(GstPad* manager_pad) {
  const std::string name = GST_PAD_NAME(manager_pad);
  Track* track = track_of(g_ascii_strtoull(&name[name.rfind('_') + 1], nullptr, 10));
  if (track == nullptr) return;
  if (name.starts_with("recv_rtp_sink_")) {
    add_probe(manager_pad, GST_PAD_PROBE_TYPE_BUFFER,
              [this, track](GstPad*, GstPadProbeInfo* info) { return on_packet(*track, info); });
  } else if (name.starts_with("recv_rtcp_sink_")) {
    add_probe(manager_pad, GST_PAD_PROBE_TYPE_BUFFER, [track](GstPad*, GstPadProbeInfo*) {
      return track->takes_reports ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
    });
  }
}

GstPadProbeReturn RtspSource::on_packet(Track& track, GstPadProbeInfo* info) {
  dialogue_.keep_alive();
  GstBuffer* packet = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  info->data = packet;
  GstMapInfo bytes;
  if (gst_buffer_map(packet, &bytes, GST_MAP_READWRITE) == FALSE) return GST_PAD_PROBE_DROP;
  const bool belongs = track.repair.repair({bytes.data, bytes.size}, common::now());
  gst_buffer_unmap(packet, &bytes);
  if (!belongs) return GST_PAD_PROBE_DROP;

  track.takes_reports = !track.repair.has_moved_time();
  if (video_ && &track == &*video_) {
    on_packet_();
    if (nal_format_ == NalFormat::kUnknown) nal_format_ = nal_format_in(packet);
  }
  return GST_PAD_PROBE_OK;
}

void RtspSource::link_pad(GstPad* pad) {
  const Owned<GstCaps> caps(gst_pad_query_caps(pad, nullptr));
  const char* kind = gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "media");
  const bool is_audio = g_strcmp0(kind, "audio") == 0;
  std::optional<Track>& track = is_audio ? audio_ : video_;
  // rtspsrc adds a second pad for a stream when its payload type changes.
  if (!track || track->has_pad.test_and_set())
    throw Failure("the camera changed its codec", Failure::Kind::kSourceAbsent);
  if (!is_audio) return link_video(pad, caps.get());
  GstElement* parser = add_parser(pipeline_, {{}, handlers_.audio});
  common::attach_chain(pad, {common::tag_errors(parser, Failure::Kind::kAudio)});
}

void RtspSource::link_video(GstPad* pad, const GstCaps* caps) {
  const VideoFormat* described = video_format_of(caps);
  const VideoFormat* format = described;
  if (described != find_video_format("JPEG") && nal_format_ != NalFormat::kUnknown)
    format = find_video_format(nal_format_ == NalFormat::kH264 ? "H264" : "H265");
  if (format == nullptr) throw Failure("the camera sends a codec that it has not described");

  // In a byte stream the parser finds each unit by its start code, however the camera packed them.
  const std::string framing =
      described == find_video_format("JPEG") ? "" : ", stream-format=byte-stream";
  std::vector chain{pipeline_.add(format->depayloader),
                    pipeline_.add_caps_filter(format->media_type + framing)};
  if (format != described) chain.insert(chain.begin(), add_caps_correction(pipeline_, *format));
  handlers_.video(Owned<GstPad>(gst_element_get_static_pad(chain.back(), "src")).get(),
                  Owned<GstCaps>(gst_caps_new_empty_simple(format->media_type)).get());
  common::attach_chain(pad, chain);
}

Failure RtspSource::explain(GstMessage* error, const std::stop_token& stop) const {
  const std::optional<Failure> refusal =
      certificate_check_ ? certificate_check_->refusal() : std::nullopt;
  return refusal ? *refusal
                 : failure_of(error, camera_, dialogue_.awaits_acceptance_of_login(), stop);
}

}  // namespace cudafilters::restream::ingest::rtsp
