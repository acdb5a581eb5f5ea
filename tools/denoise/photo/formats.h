// The file formats. Each reader and writer works in memory, and throws Failure or Interrupted.
#pragma once

#include "tools/common/failure.h"
#include "tools/denoise/photo/picture.h"
#include "tools/denoise/task.h"

namespace cudafilters::denoise::photo {

struct Format {
  std::string name;
  std::vector<std::string> endings;
  bool holds_16_bits, holds_alpha;
  // The picture may refer to `file`.
  Picture (*read)(ByteView file, const Task& task, const Format& target);
  Bytes (*write)(const Picture& picture, const Task& task);
};

extern const Format kJpeg, kPng, kTiff, kWebp;

inline constexpr size_t kSignatureSize = 12;
// Null if the file begins as none of them does.
const Format* format_of(ByteView start);
// Throws Failure if the output's name asks for none of them.
const Format& output_format(const Task& task, const Format* input);

Picture read_jpeg(ByteView file, const Task& task, const Format& target);
Picture read_png(ByteView file, const Task& task, const Format& target);
Picture read_tiff(ByteView file, const Task& task, const Format& target);
Picture read_webp(ByteView file, const Task& task, const Format& target);

Bytes write_jpeg(const Picture& picture, const Task& task);
Bytes write_png(const Picture& picture, const Task& task);
Bytes write_tiff(const Picture& picture, const Task& task);
Bytes write_webp(const Picture& picture, const Task& task);

// For JPEG and lossy WebP.
inline constexpr int kDefaultQuality = 95;

// What readers and writers have to say, in the same words for every format.
common::Failure damaged(const std::string& detail);
common::Failure unsupported(const std::string& what);
common::Failure cannot_hold(const Format& format, const std::string& what);
void tell_of_palette(const Task& task);
void tell_of_few_bits(const Task& task, int depth);
// "Left out, since REASON: ...", unless there is nothing.
void tell_of_omissions(const Task& task, const std::string& reason, const Omissions& omissions);

inline void check_stop(const Task& task) {
  if (task.stop.stop_requested()) throw Interrupted();
}

}  // namespace cudafilters::denoise::photo
