// A few floats that are worked on together: one vector on the CPU, and registers on the GPU.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/core/portable.h"

namespace cudafilters::denoise::camera {

#ifdef __CUDACC__

template <int kCount>
struct alignas(16) Lanes {
  float values[kCount];

  HOST_DEVICE float& operator[](int i) { return values[i]; }
  HOST_DEVICE float operator[](int i) const { return values[i]; }
};

#define LANE_OPERATOR(op)                                                          \
  template <int kCount>                                                            \
  HOST_DEVICE Lanes<kCount> operator op(Lanes<kCount> a, const Lanes<kCount>& b) { \
    for (int i = 0; i < kCount; i++) a[i] = a[i] op b[i];                          \
    return a;                                                                      \
  }                                                                                \
  template <int kCount>                                                            \
  HOST_DEVICE Lanes<kCount> operator op(Lanes<kCount> a, float b) {                \
    for (int i = 0; i < kCount; i++) a[i] = a[i] op b;                             \
    return a;                                                                      \
  }
LANE_OPERATOR(+)
LANE_OPERATOR(-)
LANE_OPERATOR(*)
LANE_OPERATOR(/)
#undef LANE_OPERATOR

using Four = Lanes<4>;
using Eight = Lanes<8>;

template <int kCount>
HOST_DEVICE Lanes<kCount> at_least(Lanes<kCount> lanes, float least) {
  for (float& value : lanes.values) value = fmaxf(value, least);
  return lanes;
}

#else

using Four = float __attribute__((vector_size(16)));
using Eight = float __attribute__((vector_size(32), aligned(16)));

template <typename Vector>
Vector at_least(Vector lanes, float least) {
  return lanes > least ? lanes : Vector{} + least;
}

#endif

template <typename Vector>
HOST_DEVICE float total(const Vector& lanes) {
  const float first = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
  if constexpr (sizeof(Vector) == sizeof(Four)) {
    return first;
  } else {
    return first + ((lanes[4] + lanes[6]) + (lanes[5] + lanes[7]));
  }
}

// From any alignment.
template <typename Vector>
HOST_DEVICE Vector load(const float* first) {
  Vector lanes;
#ifdef __CUDACC__
  // nvcc would copy byte by byte.
  for (float& value : lanes.values) value = *first++;
#else
  memcpy(&lanes, first, sizeof(lanes));
#endif
  return lanes;
}

// At a multiple of four floats.
HOST_DEVICE inline Four& four_at(float& first) { return reinterpret_cast<Four&>(first); }
HOST_DEVICE inline Eight& eight_at(float& first) { return reinterpret_cast<Eight&>(first); }

// The upper halves of eight floats: good to one part in 256, and unpacked with no conversion, which
// is slow on a GPU. A word holds lanes i and i + 4.
struct alignas(16) PackedEight {
  uint32_t words[4];

  PackedEight() = default;
  HOST_DEVICE explicit PackedEight(const Eight& given) {
#ifdef __CUDACC__
    const Eight& lanes = given;
#else
    // Drops the least values, or a mean that decays to 0 would end among the slow denormals.
    const Eight lanes = (given + 1.0F) - 1.0F;
#endif
    uint32_t bits[8];
    memcpy(bits, &lanes, sizeof(bits));
    for (int i = 0; i < 4; i++)
      words[i] = (bits[i] + kHalfStep) >> 16 | ((bits[i + 4] + kHalfStep) & kUpperHalf);
  }

  [[nodiscard]] HOST_DEVICE Eight unpacked() const {
#ifdef __CUDA_ARCH__
    const uint4 whole = *reinterpret_cast<const uint4*>(words);
    const uint32_t own[] = {whole.x, whole.y, whole.z, whole.w};
    Eight lanes;
    for (int i = 0; i < 4; i++) {
      lanes[i] = __uint_as_float(own[i] << 16);
      lanes[i + 4] = __uint_as_float(own[i] & kUpperHalf);
    }
    return lanes;
#elif defined(__CUDACC__)
    return {};
#else
    using Words = uint32_t __attribute__((vector_size(32)));
    const Words twice{words[0], words[1], words[2], words[3],
                      words[0], words[1], words[2], words[3]};
    return reinterpret_cast<Eight>(twice << Words{16, 16, 16, 16} & kUpperHalf);
#endif
  }

 private:
  static constexpr uint32_t kUpperHalf = 0xffff0000;
  static constexpr uint32_t kHalfStep = 0x8000;
};

}  // namespace cudafilters::denoise::camera
