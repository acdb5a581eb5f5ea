// The result of motion estimation.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/core/table.h"

namespace cudafilters::denoise {

constexpr int kQuartersPerPixel = 4;

// In quarters of a luma pixel, from a point in this frame to where it was in the previous one.
struct alignas(4) MotionVector {
  int16_t x, y;

  HOST_DEVICE bool operator==(MotionVector other) const {
    return std::bit_cast<uint32_t>(*this) == std::bit_cast<uint32_t>(other);
  }
};

// Vector (x, y) is that of the 16x16 pixels centred on pixel (8 x, 8 y). The field is empty for a
// frame that has no previous one.
using MotionField = Table<MotionVector>;
constexpr int kMotionStep = 8;

}  // namespace cudafilters::denoise
