#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "tools/common/filter_settings.h"

namespace cudafilters::denoise {

// As an input or an output, it means YUV4MPEG2 on the standard input or output.
inline const std::filesystem::path kPipe = "-";

// What --drop may give up of a video.
enum class Part {
  kSound,
  kSubtitles,
  kData,
  kAttachments,
  kCovers,
  kOtherVideo,
  kChapters,
  kTags,
  kCaptions,
  kDynamicHdr,
  kColour,
  kDepth,
  kChroma,
  kAlpha,
  kInterlacing,
  kAspect,
  kTiming,
  kDamage,
};
// As --drop takes it.
std::string name_of(Part part);

struct Options {
  std::filesystem::path input, output;
  common::FilterSettings filters;
  std::optional<std::string> codec;  // of a video, in lower case
  std::optional<int> quality;        // from 1 to 100, which is the best
  std::optional<std::filesystem::path> comparison;
  std::set<Part> dropped;
  bool overwrite = false;
  bool only_version = false;
};

// Throws ConfigError. After --help, it ends the program.
Options parse_options(char** argv);

// Whether the input is a URL, such as rtsp://camera/stream, and no file of that name exists.
bool is_url(const std::filesystem::path& input);

}  // namespace cudafilters::denoise
