// The threads that compute one element of a portable kernel together: neighbours in a warp on the
// GPU, and a single thread on the CPU.
//
// Every thread of a team runs the kernel with the same values. They differ only in which steps of a
// shared loop they take. That shortens kernels with too few elements to fill a GPU.
#pragma once

#include "kernels/core/table.h"

namespace cudafilters {

#ifdef __CUDA_ARCH__

template <int kWanted>
struct Team {
  static_assert(kWarpSize % kWanted == 0);
  static constexpr int kSize = kWanted;

  // Thread blocks are one warp wide, so threadIdx.x is the lane.
  __device__ static int rank() { return threadIdx.x % kSize; }
  __device__ static void sync() { __syncwarp(lanes()); }

  template <typename T>
  __device__ static T sum(T own) {
#pragma unroll
    for (int gap = kSize / 2; gap > 0; gap /= 2) own += __shfl_xor_sync(lanes(), own, gap);
    return own;
  }

 private:
  __device__ static unsigned lanes() {
    return ~0U >> (kWarpSize - kSize) << (threadIdx.x - rank());
  }
};

#else

template <int kWanted>
struct Team {
  static constexpr int kSize = 1;

  HOST_DEVICE static int rank() { return 0; }
  HOST_DEVICE static void sync() {}

  template <typename T>
  HOST_DEVICE static T sum(T own) {
    return own;
  }
};

#endif

// Declares a local variable that a team shares, in a kernel whose range is one element wide and
// high.
#ifdef __CUDA_ARCH__
#define TEAM_SHARED __shared__
#else
#define TEAM_SHARED
#endif

// The functions below are for kernels whose team is a whole warp, and all of it must call them.
using Warp = Team<kWarpSize>;

// For a kernel that needs whole warps, and makes the elements of `table`. Returns whether the warp
// has any. A lane that has none is moved to the last of the row, and repeats that one's work.
template <typename T>
HOST_DEVICE bool clamp_lane_to_row(const Table<T>& table, int& x, int y) {
  if (!table.contains(x - Warp::rank(), y)) return false;
  x = min(x, table.width - 1);
  return true;
}

// Returns term(0) + ... + term(count - 1) to every thread.
template <typename Term>
HOST_DEVICE auto team_sum(int count, Term term) {
  decltype(term(0)) sum = 0;
  for (int first = 0; first < count; first += Warp::kSize) {
    if (first + Warp::rank() < count) sum += term(first + Warp::rank());
  }
  return Warp::sum(sum);
}

// Shares out call(first) to call(end - 1). Afterwards every thread sees what they wrote.
template <typename Call>
HOST_DEVICE void team_for(int first, int end, Call call) {
  Warp::sync();
  for (int i = first + Warp::rank(); i < end; i += Warp::kSize) call(i);
  Warp::sync();
}

template <typename T>
HOST_DEVICE void team_copy(const T& from, T& to) {
#ifdef __CUDA_ARCH__
  static_assert(alignof(T) % sizeof(int) == 0);
  team_for(0, sizeof(T) / sizeof(int),
           [&](int i) { reinterpret_cast<int*>(&to)[i] = reinterpret_cast<const int*>(&from)[i]; });
#else
  to = from;
#endif
}

// One thread makes the call. Afterwards every thread sees what it wrote.
template <typename Call>
HOST_DEVICE void team_once(Call call) {
  team_for(0, 1, [&](int /*i*/) { call(); });
}

}  // namespace cudafilters
