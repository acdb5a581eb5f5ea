// What lets one definition serve the CPU back end and a CUDA kernel.
#pragma once

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#define UNROLL _Pragma("unroll")
#else
#define HOST_DEVICE
#define UNROLL _Pragma("GCC unroll 64")
#endif

namespace cudafilters {

HOST_DEVICE constexpr int ceil_div(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}
// For negative values too.
HOST_DEVICE constexpr int floor_div(int value, int divisor) {
  return (value < 0 ? value - divisor + 1 : value) / divisor;
}
HOST_DEVICE constexpr int round_up(int value, int unit) { return ceil_div(value, unit) * unit; }

// By value, unlike std::min and its kin: device code cannot take a reference to a host constant.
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

}  // namespace cudafilters
