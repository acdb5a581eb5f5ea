// Strided views of pixels, which is how the elements hand frames to the kernels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/core/portable.h"

namespace cudafilters {

constexpr int kMaxImageSide = 16384;

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

// The top field is the even rows, and the bottom field the odd ones.
enum class Field { kTop, kBottom, kFrame };

// One component of a picture, in host or device memory. Components may interleave.
struct Plane {
  uint8_t* data = nullptr;
  ptrdiff_t stride = 0;  // bytes between rows
  int step = 1;          // bytes between samples in a row
  int width = 0;
  int height = 0;

  [[nodiscard]] HOST_DEVICE uint8_t& at(int x, int y) const {
    return data[y * stride + static_cast<ptrdiff_t>(x * step)];
  }
  [[nodiscard]] HOST_DEVICE bool empty() const { return width == 0 || height == 0; }
};

// Deeper than 8 bits, a sample is a little-endian 16-bit word.
struct SampleFormat {
  int bits = 8;
  int shift = 0;  // unused low bits

  [[nodiscard]] HOST_DEVICE int bytes() const { return bits > 8 ? 2 : 1; }
  [[nodiscard]] HOST_DEVICE int highest() const { return (1 << bits) - 1; }

  // A level is a sample's value at the format's own depth. `sample` may have any alignment.
  [[nodiscard]] HOST_DEVICE int load(const uint8_t* sample) const {
    return bytes() == 1 ? sample[0] : (sample[0] | sample[1] << 8) >> shift;
  }
  HOST_DEVICE void store(uint8_t* sample, int level) const {
    sample[0] = static_cast<uint8_t>(level << shift);
    if (bytes() == 2) sample[1] = static_cast<uint8_t>(level << shift >> 8);
  }
};

enum class Colour { kGrey, kYuv, kRgb };

struct Image {
  static constexpr int kAlpha = 3;

  Colour colour = Colour::kGrey;
  SampleFormat sample;
  int chroma_shift_x = 0;  // log2 of the subsampling of planes 1 and 2
  int chroma_shift_y = 0;
  // Y, U, V or R, G, B, then alpha or the filler byte in its place. Absent planes are empty.
  std::array<Plane, 4> planes;

  [[nodiscard]] Image field(Field which) const {
    if (which == Field::kFrame) return *this;
    const int parity = which == Field::kBottom ? 1 : 0;
    Image result = *this;
    for (Plane& plane : result.planes) {
      plane.height = (plane.height + 1 - parity) / 2;
      if (!plane.empty()) plane.data += parity * plane.stride;
      plane.stride *= 2;
    }
    return result;
  }
};

}  // namespace cudafilters
