// The samples that HOG reads: luma, or the three colours.
#pragma once

#include "kernels/hog/hog.h"

namespace cudafilters::hog {

struct Source {
  static constexpr int kMaxChannels = 3;

  const uint8_t* data = nullptr;
  // Each channel has its own, because the planes of planar RGB may differ in it.
  std::array<ptrdiff_t, kMaxChannels> strides{};
  int step = 1;
  Size size;
  int channels = 1;
  // Each channel's offset from `data`, in bytes. Of two equally strong gradients, the earlier
  // channel's wins.
  std::array<ptrdiff_t, kMaxChannels> offsets{};
  SampleFormat sample;
  float to_eight_bits = 1;

  [[nodiscard]] HOST_DEVICE const uint8_t* row(int y, int channel = 0) const {
    return data + y * strides[channel] + offsets[channel];
  }
  // Returns the sample at the source's own bit depth.
  [[nodiscard]] HOST_DEVICE int at(int x, int y, int channel) const {
    const uint8_t* bytes = row(y, channel) + static_cast<ptrdiff_t>(x * step);
    return sample.bytes() == 1 ? bytes[0] : (bytes[0] | bytes[1] << 8) >> sample.shift;
  }
  [[nodiscard]] HOST_DEVICE int eight_bits_at(int x, int y, int channel) const {
    const int level = at(x, y, channel);
    if (sample.bytes() == 1) return level;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative
    return min(static_cast<int>(static_cast<float>(level) * to_eight_bits + 0.5F), 255);
  }
};

Source source_of(const Image& image, Variant variant);
// Packed 8-bit samples, as in the levels of a pyramid.
HOST_DEVICE inline Source packed_source(const uint8_t* data, Size size, int channels) {
  const ptrdiff_t stride = ptrdiff_t{size.width} * channels;
  return {data, {stride, stride, stride}, channels, size, channels, {0, 1, 2}, {}, 1};
}

// Mirrors a position that is one pixel outside the picture, and treats those further out alike. At
// the edge both neighbours are then the same pixel, so the gradient across the edge is 0.
HOST_DEVICE inline int mirrored(int position, int size) {
  return clamp(position < 0 ? 1 : position >= size ? size - 2 : position, 0, size - 1);
}

}  // namespace cudafilters::hog
