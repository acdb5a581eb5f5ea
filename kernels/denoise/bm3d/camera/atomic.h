// Integer sums that many threads add to. The result does not depend on their order.
#pragma once

#include "kernels/core/portable.h"

namespace cudafilters::denoise::camera {

// Returns the sum as it was.
template <typename Integer>
HOST_DEVICE Integer add_atomically(Integer& sum, Integer term) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&sum, term);
#else
  return __atomic_fetch_add(&sum, term, __ATOMIC_RELAXED);
#endif
}

using Sum = unsigned long long;

// The active lanes that give the same label. They must add to the same sums, in the same order.
// From sm_80 their terms are added up first, since atomic operations on one address wait for each
// other.
class Contributors {
 public:
  // A warp's worth of these fits 32 bits.
  static constexpr int kSmallBits = 27;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  __device__ explicit Contributors(int label) : lanes_(__match_any_sync(__activemask(), label)) {}

  __device__ void add_small(Sum& sum, unsigned term) const {
    add_once(sum, __reduce_add_sync(lanes_, term));
  }
  // Of up to twice the bits.
  __device__ void add(Sum& sum, Sum term) const {
    const Sum high = __reduce_add_sync(lanes_, static_cast<unsigned>(term >> kSmallBits));
    const Sum low = __reduce_add_sync(lanes_, static_cast<unsigned>(term % (1 << kSmallBits)));
    add_once(sum, (high << kSmallBits) + low);
  }

 private:
  __device__ void add_once(Sum& sum, Sum total) const {
    if (threadIdx.x == __ffs(lanes_) - 1) add_atomically(sum, total);
  }

  unsigned lanes_;
#else
  HOST_DEVICE explicit Contributors(int /*label*/) {}

  // NOLINTBEGIN(readability-convert-member-functions-to-static)
  HOST_DEVICE void add_small(Sum& sum, unsigned term) const { add_atomically<Sum>(sum, term); }
  HOST_DEVICE void add(Sum& sum, Sum term) const { add_atomically(sum, term); }
  // NOLINTEND(readability-convert-member-functions-to-static)
#endif
};

}  // namespace cudafilters::denoise::camera
