// A few floats that are worked on together: one vector on the CPU, and registers on the GPU.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/portable.h"

namespace cudafilters::bm3d::camera {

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

// Eight, in fixed point and held to within 127.
struct alignas(16) PackedEight {
  static constexpr float kScale = 256;
  static constexpr float kLimit = 127;

  int16_t values[8];

  PackedEight() = default;
  HOST_DEVICE explicit PackedEight(const Eight& lanes) {
    // Past this, a float has no fraction.
    constexpr float kRounder = 3 << 22;
    const Eight held = at_least(at_least(lanes, -kLimit) * -1.0F, -kLimit);
    const Eight rounded = held * -kScale + kRounder;
    int32_t bits[8];
    memcpy(bits, &rounded, sizeof(bits));
    for (int i = 0; i < 8; i++) values[i] = static_cast<int16_t>(bits[i]);
  }

  // In steps of 1 / kScale.
  [[nodiscard]] HOST_DEVICE Eight steps() const {
#ifdef __CUDACC__
    const PackedEight whole = *this;
    Eight lanes;
    for (int i = 0; i < 8; i++) lanes[i] = whole.values[i];
    return lanes;
#else
    using Integers = int32_t __attribute__((vector_size(32)));
    return __builtin_convertvector((Integers{values[0], values[1], values[2], values[3], values[4],
                                             values[5], values[6], values[7]}),
                                   Eight);
#endif
  }
};

}  // namespace cudafilters::bm3d::camera
