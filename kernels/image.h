// Strided views of pixels: the one currency between the elements and the kernels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/portable.h"

namespace cudafilters {

constexpr int kMaxImageSide = 16384;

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

enum class Colour { kGrey, kYuv, kRgb };

struct Image {
  static constexpr int kAlpha = 3;

  Colour colour = Colour::kGrey;
  int chroma_shift_x = 0;  // log2 of the subsampling of planes 1 and 2
  int chroma_shift_y = 0;
  // Y, U, V or R, G, B, then alpha or the filler byte in its place. Absent planes are empty.
  std::array<Plane, 4> planes;

  // Rows `parity`, `parity` + 2, ... of every plane.
  [[nodiscard]] Image field(int parity) const {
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
