// What the PNG reader and writer share.
#pragma once

#include <png.h>

#include "tools/denoise/photo/error_trap.h"

namespace cudafilters::denoise::photo {

inline constexpr const char* kPngXmpKey = "XML:com.adobe.xmp";

// libpng's reader or writer. It prints nothing.
class PngCodec {
 public:
  enum class Direction { kRead, kWrite };

  PngCodec(const Task& task, Direction direction)
      : trap(task, direction == Direction::kRead ? damaged : encoder_failure),
        direction_(direction) {
    const auto create =
        direction == Direction::kRead ? png_create_read_struct : png_create_write_struct;
    png = create(
        PNG_LIBPNG_VER_STRING, this,
        [](png_structp state, const char* message) { of(state).trap.fail(message); },
        [](png_structp state, const char* message) {
          try_append(of(state).warnings, message);
          try_append(of(state).warnings, "\n");
        });
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_benign_errors(png, 1);
    // libpng would refuse some widespread sRGB profiles, and add chunks for others.
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
  }
  ~PngCodec() {
    if (direction_ == Direction::kRead) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }
  PngCodec(const PngCodec&) = delete;
  PngCodec& operator=(const PngCodec&) = delete;

  static PngCodec& of(png_structp state) {
    return *static_cast<PngCodec*>(png_get_error_ptr(state));
  }

  ErrorTrap trap;
  png_structp png = nullptr;
  png_infop info = nullptr;
  std::string warnings;  // one on each line

 private:
  const Direction direction_;
};

}  // namespace cudafilters::denoise::photo
