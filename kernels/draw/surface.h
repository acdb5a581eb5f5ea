// A picture as rows of samples, for work that treats all its components alike.
#pragma once

#include <optional>
#include <vector>

#include "kernels/core/image.h"

namespace cudafilters::draw {

// In pixels. The column `right` and the row `bottom` are outside it.
struct Rect {
  int left, top, right, bottom;

  [[nodiscard]] HOST_DEVICE int width() const { return right - left; }
  [[nodiscard]] HOST_DEVICE int height() const { return bottom - top; }
};

// Luma and chroma alternate in YUY2 and UYVY, so each has a gap of one byte between its samples.
constexpr int kGappedStep = 2;

// Components of one size whose samples interleave: all of RGBA, or the U and V of NV12.
struct Surface {
  static constexpr int kMaxChannels = 4;

  uint8_t* data = nullptr;
  ptrdiff_t stride = 0;  // bytes between rows
  int step = 1;          // bytes between samples: their size, or kGappedStep
  int channels = 1;
  int width = 0;
  int height = 0;
  SampleFormat sample;

  [[nodiscard]] HOST_DEVICE uint8_t* row(int y) const { return data + y * stride; }
  [[nodiscard]] HOST_DEVICE int row_samples() const { return width * channels; }
  [[nodiscard]] HOST_DEVICE bool is_dense() const { return step == sample.bytes(); }
  // Whether every row starts on a multiple of `bytes`, a power of two.
  [[nodiscard]] HOST_DEVICE bool is_aligned(unsigned bytes) const {
    return ((reinterpret_cast<uintptr_t>(data) | stride) & (bytes - 1)) == 0;
  }
  [[nodiscard]] Rect bounds() const { return {0, 0, width, height}; }
};

// The stored samples of one pixel of a surface.
using Pixel = std::array<uint16_t, Surface::kMaxChannels>;
// A level for each of an image's planes, at the image's depth.
using Levels = std::array<int, 4>;

// Which planes of an image make up a surface, and how its pixels relate to the frame's.
struct Placement {
  std::array<int, Surface::kMaxChannels> planes{};  // the image's plane for each channel
  int channels = 0;
  Size subsampling{1, 1};
  Field field = Field::kFrame;

  [[nodiscard]] Surface surface_of(const Image& image) const;
  [[nodiscard]] Pixel pixel_of(const Levels& levels, SampleFormat sample) const;
  // Converts a rectangle of the frame's luma pixels to the pixels of the surface that it touches.
  // It touches none if all its rows are in the other field.
  [[nodiscard]] std::optional<Rect> project(Rect rect, const Surface& surface) const;
};

// Planes whose samples interleave make one surface. `image` is the given field of a frame.
std::vector<Placement> find_surfaces(const Image& image, Field field);

}  // namespace cudafilters::draw
