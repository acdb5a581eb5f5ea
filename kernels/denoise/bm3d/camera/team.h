// The threads that do one element of a stage together: neighbours in a warp, or one on the CPU.
//
// All of a team run the stage's code with the same values, and part ways only to share a loop or
// to write once. That shortens the stages which have too few elements to keep a GPU busy. Thread
// blocks are a warp wide, so threadIdx.x is the lane.
#pragma once

#include "kernels/core/portable.h"

namespace cudafilters::denoise::camera {

constexpr int kWholeWarp = 32;

#ifdef __CUDA_ARCH__

template <int kWanted>
struct Team {
  static_assert(kWholeWarp % kWanted == 0);
  static constexpr int kSize = kWanted;

  __device__ static int rank() { return threadIdx.x % kSize; }
  __device__ static void wait_for_all() { __syncwarp(lanes()); }

  template <typename T>
  __device__ static T total(T own) {
#pragma unroll
    for (int gap = kSize / 2; gap > 0; gap /= 2) own += __shfl_xor_sync(lanes(), own, gap);
    return own;
  }

 private:
  __device__ static unsigned lanes() {
    return ~0U >> (kWholeWarp - kSize) << (threadIdx.x - rank());
  }
};

#else

template <int kWanted>
struct Team {
  static constexpr int kSize = 1;

  HOST_DEVICE static int rank() { return 0; }
  HOST_DEVICE static void wait_for_all() {}

  template <typename T>
  HOST_DEVICE static T total(T own) {
    return own;
  }
};

#endif

using Warp = Team<kWholeWarp>;

// Of term(0) to term(count - 1), for a stage whose team is a warp.
template <typename Term>
HOST_DEVICE auto shared_sum(int count, Term term) {
  decltype(term(0)) sum = 0;
  for (int first = 0; first < count; first += Warp::kSize) {
    if (first + Warp::rank() < count) sum += term(first + Warp::rank());
  }
  return Warp::total(sum);
}

// The same for calls that each write something, which the whole warp then sees.
template <typename Call>
HOST_DEVICE void shared_for(int first, int end, Call call) {
  Warp::wait_for_all();
  for (int i = first + Warp::rank(); i < end; i += Warp::kSize) call(i);
  Warp::wait_for_all();
}

template <typename Call>
HOST_DEVICE void only_once(Call call) {
  shared_for(0, 1, [&](int /*i*/) { call(); });
}

}  // namespace cudafilters::denoise::camera
