// Converts between floats and Fixed samples. A GPU's conversion instructions are slow, so these go
// through the bits of a float from 2^23 on, whose low 16 bits count in ones.
#pragma once

#include "kernels/core/lanes.h"
#include "kernels/denoise/planes.h"

namespace cudafilters::denoise {

constexpr float kCountingFloat = 1 << 23;
constexpr uint32_t kCountingFloatBits = 0x4B000000;

// `which` is 0 for the sample in the low half of the word, and 1 for the other.
__device__ inline float unpack_fixed(uint32_t pair, int which) {
  const float counted =
      __uint_as_float(__byte_perm(pair, kCountingFloatBits, 0x7610 + which * 0x22));
  return fmaf(counted, Fixed::kStep, -(kCountingFloat + Fixed::kZero) * Fixed::kStep);
}

// Rounds to the nearest step, and saturates.
__device__ inline uint32_t pack_fixed(float low, float high) {
  const auto counted = [](float value) {
    constexpr float kHighest = UINT16_MAX;
    const float share =
        __saturatef(fmaf(value, 1 / (Fixed::kStep * kHighest), Fixed::kZero / kHighest));
    return __float_as_uint(fmaf(share, kHighest, kCountingFloat));
  };
  return __byte_perm(counted(low), counted(high), 0x5410);
}

// These overload the functions for floats in tile.h.
__device__ inline float load_sample(const Fixed& sample) { return unpack_fixed(sample.bits, 0); }

__device__ inline void store_sample(Fixed& sample, float value) {
  sample.bits = pack_fixed(value, 0);
}

__device__ inline F32x4 load_quad(const Fixed& first) {
  const uint2 pairs = reinterpret_cast<const uint2&>(first);
  return {unpack_fixed(pairs.x, 0), unpack_fixed(pairs.x, 1), unpack_fixed(pairs.y, 0),
          unpack_fixed(pairs.y, 1)};
}

__device__ inline void store_quad(Fixed& first, const F32x4& values) {
  reinterpret_cast<uint2&>(first) = {pack_fixed(values[0], values[1]),
                                     pack_fixed(values[2], values[3])};
}

}  // namespace cudafilters::denoise
