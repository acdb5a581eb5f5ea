// What lets one definition serve the CPU back end and a CUDA kernel.
#pragma once

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#define UNROLL _Pragma("unroll")
#define UNROLL_ON_GPU UNROLL
#else
#define HOST_DEVICE
#define UNROLL _Pragma("GCC unroll 64")
// For loops that keep an array in a GPU's registers, and that the host compiler vectorises itself.
#define UNROLL_ON_GPU
#endif

namespace cudafilters {

constexpr int kWarpSize = 32;

HOST_DEVICE constexpr int ceil_div(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}
// Unlike the / operator, this rounds negative values down too.
HOST_DEVICE constexpr int floor_div(int value, int divisor) {
  return (value < 0 ? value - divisor + 1 : value) / divisor;
}
HOST_DEVICE constexpr int round_up(int value, int unit) { return ceil_div(value, unit) * unit; }

// Unlike those in std, these take values: device code cannot take a reference to a host constant.
template <typename T>
HOST_DEVICE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
HOST_DEVICE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <typename T>
HOST_DEVICE constexpr T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}

HOST_DEVICE inline float squared(float value) { return value * value; }

// Linear interpolation.
HOST_DEVICE inline float mix(float from, float to, float share) {
  return from + share * (to - from);
}

// This is 0 up to `from` and 1 from `to` on, and rises linearly between them.
HOST_DEVICE inline float ramp(float value, float from, float to) {
  return clamp((value - from) / (to - from), 0.0F, 1.0F);
}

}  // namespace cudafilters
