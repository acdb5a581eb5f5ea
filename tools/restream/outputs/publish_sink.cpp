#include "tools/restream/outputs/publish_sink.h"

#include "tools/restream/outputs/gapless_audio.h"

namespace cudafilters::restream::outputs {
namespace {

using common::Failure;
using Protocol = config::PublishTarget::Protocol;

constexpr int kAnswerSeconds = 5;

// Each of these returns the element that takes the tracks.
GstElement* add_rtsp_sink(const common::Pipeline& pipeline, const config::PublishTarget& target) {
  const bool is_tls = target.location.starts_with("rtsps");
  // The sink's own reconnection, which it tries over TCP too, closes the socket while its other
  // threads write to it.
  GstElement* sink = pipeline.add("rtspclientsink",
                                  {{"latency", "0"},
                                   {"protocols", is_tls ? "tcp+tls" : "tcp"},
                                   {"tcp-timeout", std::to_string(kAnswerSeconds * G_USEC_PER_SEC)},
                                   {"udp-reconnect", "false"}});
  g_object_set(sink, "location", target.location.c_str(), nullptr);
  if (const auto& [user, password] = target.login; !user.empty())
    g_object_set(sink, "user-id", user.c_str(), "user-pw", password.c_str(), nullptr);
  return sink;
}

GstElement* add_rtmp_sink(const common::Pipeline& pipeline, const config::PublishTarget& target) {
  GstElement* muxer = pipeline.add("flvmux", {{"streamable", "true"}});
  GstElement* sink = pipeline.add(
      "rtmp2sink",
      {{"async", "false"}, {"sync", "false"}, {"timeout", std::to_string(kAnswerSeconds)}});
  g_object_set(sink, "location", target.location.c_str(), nullptr);
  if (const auto& [user, password] = target.login; !user.empty())
    g_object_set(sink, "username", user.c_str(), "password", password.c_str(), nullptr);
  common::link({muxer, sink});
  return muxer;
}

GstElement* add_srt_sink(const common::Pipeline& pipeline, const config::PublishTarget& target) {
  // Seven transport packets fill one of SRT's.
  GstElement* muxer = pipeline.add("mpegtsmux", {{"alignment", "7"}});
  GstElement* sink =
      pipeline.add("srtsink", {{"async", "false"}, {"auto-reconnect", "false"}, {"sync", "false"}});
  g_object_set(sink, "uri", target.location.c_str(), nullptr);
  common::link({muxer, sink});
  return muxer;
}

}  // namespace

void add_publish_sink(const common::Pipeline& pipeline, const config::PublishTarget& target,
                      common::VideoCodec codec, GstElement* video, GstElement* audio,
                      const GstCaps* audio_format) {
  GstElement* sink = target.protocol == Protocol::kRtsp   ? add_rtsp_sink(pipeline, target)
                     : target.protocol == Protocol::kRtmp ? add_rtmp_sink(pipeline, target)
                                                          : add_srt_sink(pipeline, target);
  const std::string parser = common::name_of(codec) + "parse";
  common::link({video, pipeline.add(parser.c_str(), {{"config-interval", "-1"}}), sink});
  if (audio == nullptr) return;
  std::vector chain{audio};
  // AAC is the one format that every server takes in FLV and in MPEG-TS.
  if (target.protocol != Protocol::kRtsp)
    common::append(chain, add_gapless_aac_encoder(pipeline, audio_format));
  chain.push_back(sink);
  common::link(chain);
}

void check_publish_message(GstMessage* message) {
  g_autoptr(GError) parsed = nullptr;
  g_autofree char* debug = nullptr;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error(message, &parsed, &debug);
  } else {
    gst_message_parse_warning(message, &parsed, &debug);
    // rtspclientsink only warns that the server has hung up.
    if (g_error_matches(parsed, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ) == FALSE) return;
  }
  // rtspclientsink has no code of its own for a refusal that comes with no new challenge.
  if (g_error_matches(parsed, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED) != FALSE ||
      (debug != nullptr && g_strrstr(debug, "No supported authentication") != nullptr))
    throw Failure("the server refuses the login. Check it in the URL", Failure::Kind::kLogin);
  if (parsed->domain == GST_RESOURCE_ERROR)
    throw Failure("the server cannot be reached, refuses the stream or has closed it");
  throw Failure("the stream cannot be packed for this protocol");
}

}  // namespace cudafilters::restream::outputs
