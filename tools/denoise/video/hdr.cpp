#include "tools/denoise/video/hdr.h"

extern "C" {
#include <libavutil/dovi_meta.h>
#include <libavutil/mastering_display_metadata.h>
}

#include <array>
#include <cmath>

namespace cudafilters::denoise::video {
namespace {

template <typename Metadata>
const Metadata* metadata_of(const Picture& picture, AVPacketSideDataType type) {
  const auto entry = picture.side_data.find(type);
  return entry != picture.side_data.end() ? reinterpret_cast<const Metadata*>(entry->second.data())
                                          : nullptr;
}

// x264 and x265 take the units of the SEI message, and SVT-AV1 takes plain numbers.
std::string display_text(const AVMasteringDisplayMetadata& display, bool is_in_sei_units) {
  const auto pair = [&](const char* name, AVRational a, AVRational b, double units) {
    const auto number = [&](AVRational value) {
      return is_in_sei_units ? std::to_string(std::llround(av_q2d(value) * units))
                             : std::to_string(av_q2d(value));
    };
    return std::string(name) + "(" + number(a) + "," + number(b) + ")";
  };
  const auto point = [&](const char* name, const AVRational* xy) {
    return pair(name, xy[0], xy[1], 50000);
  };
  return point("G", display.display_primaries[1]) + point("B", display.display_primaries[2]) +
         point("R", display.display_primaries[0]) + point("WP", display.white_point) +
         pair("L", display.max_luminance, display.min_luminance, 10000);
}

}  // namespace

bool has_static_hdr(const Picture& picture) {
  return picture.side_data.contains(AV_PKT_DATA_MASTERING_DISPLAY_METADATA) ||
         picture.side_data.contains(AV_PKT_DATA_CONTENT_LIGHT_LEVEL);
}

std::string static_hdr_parameters(const Picture& picture, std::string_view encoder) {
  if (!is_one_of(encoder, {"libx264", "libx265", "libsvtav1"})) return "";
  const bool is_x265 = encoder == "libx265";
  const bool is_svt = encoder == "libsvtav1";
  std::string text;
  const auto* display =
      metadata_of<AVMasteringDisplayMetadata>(picture, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
  if (display != nullptr && display->has_primaries != 0 && display->has_luminance != 0)
    text +=
        (is_x265 ? ":master-display=" : ":mastering-display=") + display_text(*display, !is_svt);
  if (const auto* light =
          metadata_of<AVContentLightMetadata>(picture, AV_PKT_DATA_CONTENT_LIGHT_LEVEL)) {
    text += (is_x265  ? ":max-cll="
             : is_svt ? ":content-light="
                      : ":cll=") +
            std::to_string(light->MaxCLL) + "," + std::to_string(light->MaxFALL);
  } else if (is_x265) {
    text += ":cll=0";  // it would otherwise state a light level of zero
  }
  return text;
}

void append_dolby_vision(Bytes rpu, AVPacket& packet) {
  // A start code, and the header of a NAL unit of type 62.
  constexpr std::array<uint8_t, 6> kStart{0, 0, 0, 1, 62 << 1, 1};
  const int old_size = packet.size;
  check(av_grow_packet(&packet, static_cast<int>(kStart.size() + rpu.size())),
        "a frame cannot be encoded");
  std::ranges::copy(rpu, std::ranges::copy(kStart, packet.data + old_size).out);
}

Losses dynamic_hdr_losses(const Picture& picture, const AVFrame& frame, AVCodecID encoder,
                          const Container& container) {
  Losses losses;
  if (!side_data_of(frame, AV_FRAME_DATA_DYNAMIC_HDR_PLUS).empty())
    losses.push_back({Part::kDynamicHdr, "the HDR10+ metadata", ""});
  if (!side_data_of(frame, AV_FRAME_DATA_DYNAMIC_HDR_VIVID).empty())
    losses.push_back({Part::kDynamicHdr, "the HDR Vivid metadata", ""});
  const auto* dolby = metadata_of<AVDOVIDecoderConfigurationRecord>(picture, AV_PKT_DATA_DOVI_CONF);
  const bool has_rpu = !side_data_of(frame, AV_FRAME_DATA_DOVI_RPU_BUFFER).empty();
  if (dolby != nullptr && (dolby->el_present_flag != 0 ||
                           side_data_of(*picture.first, AV_FRAME_DATA_DOVI_RPU_BUFFER).empty())) {
    losses.push_back({Part::kDynamicHdr, "this profile of Dolby Vision", ""});
  } else if ((has_rpu && encoder != AV_CODEC_ID_HEVC) ||
             (dolby != nullptr && !container.is({"mp4", "mov", "matroska"}))) {
    losses.push_back(
        {Part::kDynamicHdr, "the Dolby Vision metadata", "write HEVC to an .mp4 or .mkv file"});
  }
  return losses;
}

}  // namespace cudafilters::denoise::video
