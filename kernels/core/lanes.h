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
template <int kCount>
HOST_DEVICE Lanes<kCount> min_lanes(Lanes<kCount> lanes, float maximum) {
  for (float& value : lanes.values) value = fminf(value, maximum);
  return lanes;
}
template <int kCount>
HOST_DEVICE Lanes<kCount> abs_lanes(Lanes<kCount> lanes) {
  for (float& value : lanes.values) value = fabsf(value);
  return lanes;
}
// Each lane is 1 if it equals the value, and else 0.
HOST_DEVICE inline F32x4 equal_lanes(F32x4 lanes, float other) {
  for (float& value : lanes.values) value = value == other ? 1 : 0;
  return lanes;
}

// The lanes are from 0 to 255, and are rounded down. The first becomes the lowest byte.
HOST_DEVICE inline uint32_t packed_bytes(const F32x4& lanes) {
  uint32_t bytes = 0;
  for (int i = 0; i < 4; i++) bytes |= static_cast<uint32_t>(lanes[i]) << 8 * i;
  return bytes;
}

HOST_DEVICE inline F32x8 joined(const F32x4& a, const F32x4& b) {
  return {a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]};
}

#else

using F32x4 = float __attribute__((vector_size(16)));
using F32x8 = float __attribute__((vector_size(32), aligned(16)));
using I32x4 = int32_t __attribute__((vector_size(16)));

// This is a template, so that only its callers need -Wno-psabi.
template <typename Half>
auto joined(Half a, Half b) {
#ifdef __SIZEOF_INT128__
  // GCC keeps this in registers both with AVX and without, unlike a shuffle or a copy.
  using Halves = __int128_t __attribute__((vector_size(32)));
  return reinterpret_cast<F32x8>(
      Halves{reinterpret_cast<__int128_t>(a), reinterpret_cast<__int128_t>(b)});
#else
  return __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7);
#endif
}

inline F32x4 max_lanes(F32x4 lanes, F32x4 others) { return lanes > others ? lanes : others; }
inline F32x4 max_lanes(F32x4 lanes, float minimum) { return max_lanes(lanes, F32x4{} + minimum); }
inline F32x4 min_lanes(F32x4 lanes, float maximum) {
  return lanes < maximum ? lanes : F32x4{} + maximum;
}
inline F32x4 equal_lanes(F32x4 lanes, float other) {
  return lanes == other ? F32x4{} + 1 : F32x4{};
}

inline uint32_t packed_bytes(F32x4 lanes) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  const auto bytes = reinterpret_cast<Bytes>(__builtin_convertvector(lanes, I32x4));
  return reinterpret_cast<I32x4>(
      __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0))[0];
}

#endif

template <typename Vector>
HOST_DEVICE float sum_lanes(const Vector& lanes) {
#ifdef __CUDACC__
  const float first = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
  if constexpr (sizeof(Vector) == sizeof(F32x4)) {
    return first;
  } else {
    return first + ((lanes[4] + lanes[6]) + (lanes[5] + lanes[7]));
  }
#else
  F32x4 sums = __builtin_shufflevector(lanes, lanes, 0, 1, 2, 3);
  if constexpr (sizeof(Vector) > sizeof(F32x4))
    sums += __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7);
  sums += __builtin_shufflevector(sums, sums, 2, 3, 0, 1);
  return sums[0] + sums[1];
#endif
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

template <typename Vector>
HOST_DEVICE void store_unaligned(const Vector& lanes, float* first) {
#ifdef __CUDACC__
  for (const float value : lanes.values) *first++ = value;
#else
  memcpy(first, &lanes, sizeof(lanes));
#endif
}

// sum += other * weight, for each member of a struct of four floats.
template <typename Floats>
HOST_DEVICE void add_scaled(Floats& sum, const Floats& other, float weight) {
  static_assert(sizeof(Floats) == sizeof(F32x4));
  const auto lanes = [](const Floats& floats) {
    return load_unaligned<F32x4>(reinterpret_cast<const float*>(&floats));
  };
  store_unaligned(lanes(sum) + lanes(other) * weight, reinterpret_cast<float*>(&sum));
}

// `first` is aligned to four floats.
HOST_DEVICE inline F32x4& as_f32x4(float& first) { return reinterpret_cast<F32x4&>(first); }
HOST_DEVICE inline const F32x4& as_f32x4(const float& first) {
  return reinterpret_cast<const F32x4&>(first);
}

}  // namespace cudafilters
