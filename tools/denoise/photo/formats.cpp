#include "tools/denoise/photo/formats.h"

#include <algorithm>

#include "tools/common/setting.h"

namespace cudafilters::denoise::photo {

using namespace std::string_view_literals;

const Format kJpeg{"JPEG", {".jpg", ".jpeg", ".jpe", ".jfif"}, false, false, read_jpeg, write_jpeg};
const Format kPng{"PNG", {".png"}, true, true, read_png, write_png};
const Format kTiff{"TIFF", {".tif", ".tiff"}, true, true, read_tiff, write_tiff};
const Format kWebp{"WebP", {".webp"}, false, true, read_webp, write_webp};

const Format* format_of(ByteView start) {
  if (start.starts_with("\xff\xd8\xff")) return &kJpeg;
  if (start.starts_with("\x89PNG\r\n\x1a\n")) return &kPng;
  // The last two are BigTIFF.
  for (const ByteView signature : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (start.starts_with(signature)) return &kTiff;
  }
  const bool is_riff = start.size() >= kSignatureSize && start.starts_with("RIFF");
  return is_riff && start.substr(8, 4) == "WEBP" ? &kWebp : nullptr;
}

const Format& output_format(const Task& task, const Format* input) {
  const std::string ending = common::lower_case(task.output.extension());
  for (const Format* format : {&kJpeg, &kPng, &kTiff, &kWebp}) {
    if (std::ranges::count(format->endings, ending) > 0) return *format;
  }
  if (task.output != kPipe && ending == common::lower_case(task.input.extension())) return *input;
  throw common::Failure(std::string("it is a photograph, ") +
                        (task.output == kPipe
                             ? "and only video goes to the standard output"
                             : "and the output's name asks for no photograph's format") +
                        ". Name a file that ends in .jpg, .png, .tif or .webp.");
}

common::Failure damaged(const std::string& detail) {
  return common::Failure("it is damaged or cut off (" + detail +
                         "). Copy it again from where it came from.");
}

common::Failure unsupported(const std::string& what) {
  return common::Failure("it " + what +
                         ", which is not supported. Convert it to grey or RGB of 8 or 16 bits.");
}

common::Failure cannot_hold(const Format& format, const std::string& what) {
  return common::Failure(format.name + " cannot hold " + what + ". Name an output that ends in " +
                         (&format == &kPng ? ".tif." : ".png."));
}

void tell_of_palette(const Task& task) {
  task.report.notice("Its palette became RGB, since denoising makes new colours.");
}

void tell_of_few_bits(const Task& task, int depth) {
  task.report.notice("Its " + std::to_string(depth) +
                     "-bit samples became 8-bit ones, since denoising makes new shades.");
}

void tell_of_omissions(const Task& task, const std::string& reason, const Omissions& omissions) {
  if (omissions.empty()) return;
  std::string list;
  for (const std::string& name : omissions) list += (list.empty() ? "" : "; ") + name;
  task.report.notice("Left out, since " + reason + ": " + list + ".");
}

}  // namespace cudafilters::denoise::photo
