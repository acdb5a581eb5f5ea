#include "tools/restream/ingest/rtsp/description.h"

#include <gst/rtp/gstrtppayloads.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "gst/owned.h"
#include "tools/common/failure.h"
#include "tools/common/setting.h"

namespace cudafilters::restream::ingest::rtsp {
namespace {

constexpr std::array kVideoFormats{VideoFormat{"H264", "video/x-h264", "rtph264depay"},
                                   VideoFormat{"H265", "video/x-h265", "rtph265depay"},
                                   VideoFormat{"JPEG", "image/jpeg", "rtpjpegdepay"}};

std::string encoding_of(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  if (const char* name = gst_structure_get_string(fields, "encoding-name")) return name;
  int payload_type = 0;
  gst_structure_get_int(fields, "payload", &payload_type);
  // The payload types that RFC 3551 has fixed need no rtpmap.
  const GstRTPPayloadInfo* fixed = gst_rtp_payload_info_for_pt(payload_type);
  return fixed != nullptr && fixed->encoding_name != nullptr ? fixed->encoding_name : "";
}

// The first stream of this kind that has a format which `takes` accepts.
std::optional<Media> choose(const GstSDPMessage* description, const char* kind,
                            const std::function<bool(const GstCaps*)>& takes) {
  for (guint i = 0; i < gst_sdp_message_medias_len(description); i++) {
    const GstSDPMedia* offer = gst_sdp_message_get_media(description, i);
    if (g_strcmp0(offer->media, kind) != 0) continue;
    Media media{i, {}, 0};
    for (guint k = 0; k < gst_sdp_media_formats_len(offer); k++) {
      const auto payload_type =
          static_cast<int>(g_ascii_strtoll(gst_sdp_media_get_format(offer, k), nullptr, 10));
      const Owned<GstCaps> caps(gst_sdp_media_get_caps_from_media(offer, payload_type));
      if (!caps || !takes(caps.get())) continue;
      media.payload_types.insert(payload_type);
      if (media.clock_rate <= 0)
        gst_structure_get_int(gst_caps_get_structure(caps.get(), 0), "clock-rate",
                              &media.clock_rate);
    }
    if (media.clock_rate > 0) return media;
  }
  return std::nullopt;
}

// The AudioSpecificConfig of AAC-LC in hex, or "" if it cannot state the rate.
std::string aac_config(int rate, int channels) {
  constexpr std::array kRates{96000, 88200, 64000, 48000, 44100, 32000, 24000,
                              22050, 16000, 12000, 11025, 8000,  7350};
  constexpr int kLowComplexity = 2;
  const auto index = static_cast<int>(std::ranges::find(kRates, rate) - kRates.begin());
  if (index == std::ssize(kRates)) return {};
  g_autofree char* digits =
      g_strdup_printf("%04x", kLowComplexity << 11 | index << 7 | (channels & 7) << 3);
  return digits;
}

// In a stream with one format, the fmtp line is that format's, whatever number it has. Some cameras
// leave AAC's config out of it.
void repair_format_parameters(GstSDPMedia* media) {
  if (gst_sdp_media_formats_len(media) != 1) return;
  const char* rtpmap = gst_sdp_media_get_attribute_val(media, "rtpmap");
  g_auto(GStrv) aac = g_regex_split_simple(R"(mpeg4-generic/(\d+)/?(\d?))",
                                           rtpmap != nullptr ? rtpmap : "", G_REGEX_CASELESS, {});
  for (guint i = 0; i < gst_sdp_media_attributes_len(media); i++) {
    const GstSDPAttribute* given = gst_sdp_media_get_attribute(media, i);
    const char* space = given->value != nullptr ? std::strchr(given->value, ' ') : nullptr;
    if (g_strcmp0(given->key, "fmtp") != 0 || space == nullptr) continue;
    std::string line = std::string(gst_sdp_media_get_format(media, 0)) + space;
    if (g_strv_length(aac) >= 3 &&
        g_regex_match_simple(R"(config=\w)", line.c_str(), G_REGEX_CASELESS, {}) == FALSE) {
      const auto number = [&](int group) {
        return static_cast<int>(g_ascii_strtoll(aac[group], nullptr, 10));
      };
      line.append(";config=").append(aac_config(number(1), std::max(number(2), 1)));
    }
    GstSDPAttribute repaired{};
    gst_sdp_attribute_set(&repaired, "fmtp", line.c_str());
    gst_sdp_media_replace_attribute(media, i, &repaired);
    return;
  }
}

}  // namespace

void repair_description(GstSDPMessage* description) {
  for (guint i = 0; i < gst_sdp_message_medias_len(description); i++)
    repair_format_parameters(&g_array_index(description->medias, GstSDPMedia, i));
}

const VideoFormat* find_video_format(const std::string& encoding_name) {
  const auto* found = std::ranges::find(kVideoFormats, encoding_name, &VideoFormat::encoding_name);
  return found != kVideoFormats.end() ? found : nullptr;
}

const VideoFormat* video_format_of(const GstCaps* rtp_caps) {
  return find_video_format(encoding_of(rtp_caps));
}

Media choose_video(const GstSDPMessage* description) {
  std::string offered;
  const std::optional<Media> video = choose(description, "video", [&](const GstCaps* caps) {
    offered = encoding_of(caps);
    return find_video_format(offered) != nullptr;
  });
  if (video) return *video;
  throw common::Failure(
      (offered.empty() ? "the stream has no video" : "unknown codec " + common::quoted(offered)) +
      ". Set the camera to H.264, H.265 or MJPEG.");
}

std::optional<Media> choose_audio(const GstSDPMessage* description) {
  // Comfort noise and key tones come between the packets of the real format.
  return choose(description, "audio", [](const GstCaps* caps) {
    const std::string encoding = encoding_of(caps);
    return encoding != "CN" && encoding != "TELEPHONE-EVENT";
  });
}

}  // namespace cudafilters::restream::ingest::rtsp
