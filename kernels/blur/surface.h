// A blur treats all channels alike, so it sees a picture as rows of samples, not as components.
#pragma once

#include "kernels/blur/blur.h"

namespace cudafilters::blur {

// In pixels; the right column and the bottom row are outside it.
struct Rect {
  int left, top, right, bottom;

  [[nodiscard]] HOST_DEVICE int width() const { return right - left; }
  [[nodiscard]] HOST_DEVICE int height() const { return bottom - top; }
};

// Luma and chroma take turns in YUY2 and UYVY, so each has bytes with gaps between them.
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
};

// A surface's stored samples for one pixel.
using Pixel = std::array<uint16_t, Surface::kMaxChannels>;

constexpr int kOutside = -1;

// The position within 0 to `size` that stands for `position`, or kOutside where that is zero.
HOST_DEVICE inline int fold(int position, int size, Border border) {
  if (position >= 0 && position < size) return position;
  if (border == Border::kConstant) return kOutside;
  if (border == Border::kReplicate || size == 1) return position < 0 ? 0 : size - 1;
  const int repeated = border == Border::kReflect ? 1 : 0;
  const int period = 2 * (size - 1 + repeated);
  int phase = position < 0 ? -position - repeated : position;
  if (phase >= period) phase %= period;
  return phase < size ? phase : period - repeated - phase;
}

// The same for a row's samples, which keep their channel.
HOST_DEVICE inline int fold_sample(int sample, const Surface& surface, Border border) {
  const int pixel = floor_div(sample, surface.channels);
  const int folded = fold(pixel, surface.width, border);
  return folded == kOutside ? kOutside : sample + (folded - pixel) * surface.channels;
}

}  // namespace cudafilters::blur
