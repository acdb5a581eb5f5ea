// A few floats that are worked on together: one vector on the CPU, and registers on the GPU.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/core/portable.h"

namespace cudafilters {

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

using F32x4 = Lanes<4>;
using F32x8 = Lanes<8>;

template <int kCount>
HOST_DEVICE Lanes<kCount> max_lanes(Lanes<kCount> lanes, float minimum) {
  for (float& value : lanes.values) value = fmaxf(value, minimum);
  return lanes;
}
template <int kCount>
HOST_DEVICE Lanes<kCount> max_lanes(Lanes<kCount> lanes, const Lanes<kCount>& others) {
  for (int i = 0; i < kCount; i++) lanes[i] = fmaxf(lanes[i], others[i]);
  return lanes;
}

#else

using F32x4 = float __attribute__((vector_size(16)));
using F32x8 = float __attribute__((vector_size(32), aligned(16)));

template <typename Vector>
Vector max_lanes(Vector lanes, float minimum) {
  return lanes > minimum ? lanes : Vector{} + minimum;
}
inline F32x4 max_lanes(F32x4 lanes, F32x4 others) { return lanes > others ? lanes : others; }

#endif

template <typename Vector>
HOST_DEVICE float sum_lanes(const Vector& lanes) {
  const float first = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
  if constexpr (sizeof(Vector) == sizeof(F32x4)) {
    return first;
  } else {
    return first + ((lanes[4] + lanes[6]) + (lanes[5] + lanes[7]));
  }
}

template <typename Vector>
HOST_DEVICE Vector load_unaligned(const float* first) {
  Vector lanes;
#ifdef __CUDACC__
  // nvcc would compile a memcpy to single bytes.
  for (float& value : lanes.values) value = *first++;
#else
  memcpy(&lanes, first, sizeof(lanes));
#endif
  return lanes;
}

// `first` is aligned to four floats.
HOST_DEVICE inline F32x4& as_f32x4(float& first) { return reinterpret_cast<F32x4&>(first); }
HOST_DEVICE inline const F32x8& as_f32x8(const float& first) {
  return reinterpret_cast<const F32x8&>(first);
}

// Eight bfloat16 values, which are good to one part in 256. Unlike halves, they become floats with
// no conversion instruction, which is slow on a GPU. Word i holds lanes i and i + 4.
struct alignas(16) Bf16x8 {
  uint32_t words[4];

  Bf16x8() = default;
  HOST_DEVICE explicit Bf16x8(const F32x8& given) {
#ifdef __CUDACC__
    const F32x8& lanes = given;
#else
    // This flushes tiny values to 0. A running mean that decays would otherwise reach denormals,
    // which are slow.
    const F32x8 lanes = (given + 1.0F) - 1.0F;
#endif
    uint32_t bits[8];
    memcpy(bits, &lanes, sizeof(bits));
    for (int i = 0; i < 4; i++)
      words[i] = (bits[i] + kHalfStep) >> 16 | ((bits[i + 4] + kHalfStep) & kUpperHalf);
  }

  [[nodiscard]] HOST_DEVICE F32x8 unpacked() const {
#ifdef __CUDA_ARCH__
    const uint4 whole = *reinterpret_cast<const uint4*>(words);
    const uint32_t own[] = {whole.x, whole.y, whole.z, whole.w};
    F32x8 lanes;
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
    return reinterpret_cast<F32x8>(twice << Words{16, 16, 16, 16} & kUpperHalf);
#endif
  }

 private:
  static constexpr uint32_t kUpperHalf = 0xffff0000;
  static constexpr uint32_t kHalfStep = 0x8000;
};

}  // namespace cudafilters
