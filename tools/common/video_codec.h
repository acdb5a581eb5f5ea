#pragma once

#include <string>

namespace cudafilters::common {

// The formats that the programs encode.
enum class VideoCodec { kH264, kH265 };

// As in the settings, and in the names of GStreamer's elements and caps.
inline std::string name_of(VideoCodec codec) {
  return codec == VideoCodec::kH264 ? "h264" : "h265";
}

}  // namespace cudafilters::common
