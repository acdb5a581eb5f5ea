#include "tools/restream/ingest/rtsp_source.h"

#include <gio/gio.h>
#include <gst/rtsp/gstrtspdefs.h>
#include <gst/sdp/sdp.h>

#include <array>
#include <atomic>

namespace cudafilters::restream::ingest {
namespace {

using common::Failure;

// The video formats that a camera may send.
struct RtpFormat {
  const char* encoding_name;
  const char* media_type;
  const char* depayloader;
};
constexpr std::array kRtpFormats{RtpFormat{"H264", "video/x-h264", "rtph264depay"},
                                 RtpFormat{"H265", "video/x-h265", "rtph265depay"},
                                 RtpFormat{"JPEG", "image/jpeg", "rtpjpegdepay"}};

const RtpFormat* find_format(const std::string& encoding_name) {
  for (const RtpFormat& format : kRtpFormats) {
    if (encoding_name == format.encoding_name) return &format;
  }
  return nullptr;
}

std::string field(const GstCaps* caps, const char* name) {
  const char* text = gst_structure_get_string(gst_caps_get_structure(caps, 0), name);
  return text != nullptr ? text : "";
}

// Picks one video and one audio stream from the camera's description.
struct Selection {
  bool wants_audio = false;
  const RtpFormat* video = nullptr;
  std::atomic_flag has_video_pad, has_audio_pad;

  bool select(const GstCaps* caps) {
    if (field(caps, "media") == "audio") return std::exchange(wants_audio, false);
    if (field(caps, "media") != "video" || video != nullptr) return false;
    video = find_format(field(caps, "encoding-name"));
    return video != nullptr;
  }
};

void require_video(const GstSDPMessage* description) {
  std::string offered;
  for (guint i = 0; i < gst_sdp_message_medias_len(description); i++) {
    const GstSDPMedia* media = gst_sdp_message_get_media(description, i);
    if (g_strcmp0(media->media, "video") != 0 || gst_sdp_media_formats_len(media) == 0) continue;
    const auto payload_type = g_ascii_strtoll(gst_sdp_media_get_format(media, 0), nullptr, 10);
    const Owned<GstCaps> caps(
        gst_sdp_media_get_caps_from_media(media, static_cast<int>(payload_type)));
    offered = caps ? field(caps.get(), "encoding-name") : "";
    if (find_format(offered) != nullptr) return;
  }
  throw Failure(
      (offered.empty() ? "the stream has no video" : "unknown codec " + common::quoted(offered)) +
      ". Set the camera to H.264, H.265 or MJPEG.");
}

// rtspsrc reports every failure to connect alike, so this connects once more to see the cause.
std::string why_unreachable(const config::SourceSettings& camera, const std::stop_token& stop) {
  const Owned<GCancellable> cancellable(g_cancellable_new());
  const std::stop_callback on_stop(stop, [&] { g_cancellable_cancel(cancellable.get()); });
  g_autoptr(GUri) uri = g_uri_parse(camera.location.c_str(), G_URI_FLAGS_PARSE_RELAXED, nullptr);
  const int port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : 554;
  const Owned<GSocketConnectable> address(g_network_address_new(g_uri_get_host(uri), port));
  const Owned<GSocketClient> client(g_socket_client_new());
  g_socket_client_set_timeout(client.get(), 1);
  g_autoptr(GError) error = nullptr;
  if (Owned<GSocketConnection>(
          g_socket_client_connect(client.get(), address.get(), cancellable.get(), &error))) {
    return camera.location.starts_with("rtsps")
               ? "the TLS connection failed. The camera's certificate must be trusted here."
               : "the camera closed the connection";
  }
  if (error->domain == G_RESOLVER_ERROR) return "unknown host name";
  return error->code == G_IO_ERROR_CONNECTION_REFUSED ? "connection refused"
                                                      : "the camera cannot be reached";
}

guint rtsp_status(GstMessage* error) {
  const GstStructure* details = nullptr;
  gst_message_parse_error_details(error, &details);
  guint status = 0;
  if (details != nullptr) gst_structure_get_uint(details, "rtsp-status-code", &status);
  return status;
}

// rtspsrc 1.22 forgets its sequence number before it stops its children. It then logs a critical
// error if a stream's first events come out of them.
void mute_when_stopping(GstElement* source, GstPad* ghost_pad) {
  const Owned<GstPad> target(gst_ghost_pad_get_target(GST_GHOST_PAD(ghost_pad)));
  if (!target) return;
  common::add_probe(target.get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, [source](auto*, auto*) {
    GST_OBJECT_LOCK(source);
    const bool is_stopping = GST_STATE_TARGET(source) < GST_STATE_PAUSED;
    GST_OBJECT_UNLOCK(source);
    return is_stopping ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  });
}

}  // namespace

GstElement* add_rtsp_source(const common::Pipeline& pipeline, const config::SourceSettings& camera,
                            bool over_udp, PadHandlers handlers) {
  GstElement* source = pipeline.add("rtspsrc", {{"latency", std::to_string(camera.latency_ms)}});
  g_object_set(source, "location", camera.location.c_str(), nullptr);
  const std::string tls = camera.location.starts_with("rtsps") ? "+tls" : "";
  common::set_properties(source, {{"protocols", (over_udp ? "udp" : "tcp") + tls}});
  if (!camera.login.user.empty()) {
    g_object_set(source, "user-id", camera.login.user.c_str(), "user-pw",
                 camera.login.password.c_str(), nullptr);
  }

  common::on_signal(source, "on-sdp", [&pipeline](GstSDPMessage* description) {
    pipeline.guarded([&] { require_video(description); });
  });
  const auto selection = std::make_shared<Selection>();
  selection->wants_audio = handlers.audio != nullptr;
  common::on_signal(source, "select-stream", [selection](guint, GstCaps* caps) -> gboolean {
    return static_cast<gboolean>(selection->select(caps));
  });
  common::on_signal(source, "pad-added",
                    [source](GstPad* pad) { mute_when_stopping(source, pad); });
  common::on_signal(
      source, "pad-added", [&pipeline, selection, handlers = std::move(handlers)](GstPad* pad) {
        pipeline.guarded([&] {
          const bool is_audio =
              field(Owned<GstCaps>(gst_pad_query_caps(pad, nullptr)).get(), "media") == "audio";
          // rtspsrc adds a second pad for a stream when its SSRC changes.
          if ((is_audio ? selection->has_audio_pad : selection->has_video_pad).test_and_set())
            throw Failure("the camera restarted its stream", Failure::Kind::kSourceAbsent);
          if (is_audio) {
            GstElement* parser = add_parser(pipeline, {{}, handlers.audio});
            return common::attach_chain(pad, {common::tag_errors(parser, Failure::Kind::kAudio)});
          }
          GstElement* depayloader = pipeline.add(selection->video->depayloader);
          handlers.video(
              Owned<GstPad>(gst_element_get_static_pad(depayloader, "src")).get(),
              Owned<GstCaps>(gst_caps_new_empty_simple(selection->video->media_type)).get());
          common::attach_chain(pad, {depayloader});
        });
      });
  return source;
}

Failure rtsp_failure(GstMessage* error, const config::SourceSettings& camera,
                     const std::stop_token& stop) {
  g_autoptr(GError) parsed = nullptr;
  gst_message_parse_error(error, &parsed, nullptr);
  if (g_error_matches(parsed, GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND) != FALSE)
    return Failure("the camera does not offer this transport", Failure::Kind::kTransport);
  if (parsed->domain != GST_RESOURCE_ERROR) return common::failure_of(error);
  const guint status = rtsp_status(error);
  if (parsed->code == GST_RESOURCE_ERROR_NOT_AUTHORIZED || status == GST_RTSP_STS_UNAUTHORIZED) {
    return Failure(camera.login.user.empty() ? "the camera asks for a user and password"
                                             : "wrong password or user");
  }
  if (status == GST_RTSP_STS_NOT_FOUND)
    return Failure("the camera has no such stream (404). Check the URL's path.");
  // A camera that is still starting answers with a server error.
  if (status != 0) {
    return Failure("the camera answered with status " + std::to_string(status),
                   status >= GST_RTSP_STS_INTERNAL_SERVER_ERROR ? Failure::Kind::kSourceAbsent
                                                                : Failure::Kind::kOther);
  }
  return Failure(why_unreachable(camera, stop), Failure::Kind::kSourceAbsent);
}

}  // namespace cudafilters::restream::ingest
