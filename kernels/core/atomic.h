// Integer sums that many threads add to. The result does not depend on their order.
#pragma once

#include "kernels/core/portable.h"

namespace cudafilters {

// Returns the sum as it was before.
template <typename Integer>
HOST_DEVICE Integer atomic_add(Integer& sum, Integer term) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&sum, term);
#else
  return __atomic_fetch_add(&sum, term, __ATOMIC_RELAXED);
#endif
}

using AtomicSum = unsigned long long;

// Warp-aggregated atomics. Atomic operations on one address wait for each other, so from sm_80 on,
// the active lanes that give the same label add up their terms first. Those lanes must add to the
// same sums, in the same order.
class AggregatedAtomics {
 public:
  // The sum of a warp's terms fits 32 bits if each has no more than this many.
  static constexpr int kSmallBits = 27;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  __device__ explicit AggregatedAtomics(int label)
      : lanes_(__match_any_sync(__activemask(), label)) {}

  __device__ void add_small(AtomicSum& sum, unsigned term) const {
    add_once(sum, __reduce_add_sync(lanes_, term));
  }
  // The term may have twice kSmallBits.
  __device__ void add(AtomicSum& sum, AtomicSum term) const {
    const AtomicSum high = __reduce_add_sync(lanes_, static_cast<unsigned>(term >> kSmallBits));
    const AtomicSum low =
        __reduce_add_sync(lanes_, static_cast<unsigned>(term % (1 << kSmallBits)));
    add_once(sum, (high << kSmallBits) + low);
  }

 private:
  __device__ void add_once(AtomicSum& sum, AtomicSum total) const {
    if (threadIdx.x == __ffs(lanes_) - 1) atomic_add(sum, total);
  }

  unsigned lanes_;
#else
  HOST_DEVICE explicit AggregatedAtomics(int /*label*/) {}

  // NOLINTBEGIN(readability-convert-member-functions-to-static)
  HOST_DEVICE void add_small(AtomicSum& sum, unsigned term) const {
    atomic_add<AtomicSum>(sum, term);
  }
  HOST_DEVICE void add(AtomicSum& sum, AtomicSum term) const { atomic_add(sum, term); }
  // NOLINTEND(readability-convert-member-functions-to-static)
#endif
};

// The same interface, for sums that only one thread adds to.
struct SoleAdder {
  HOST_DEVICE explicit SoleAdder(int /*label*/) {}

  // NOLINTBEGIN(readability-convert-member-functions-to-static)
  HOST_DEVICE void add_small(AtomicSum& sum, unsigned term) const { sum += term; }
  HOST_DEVICE void add(AtomicSum& sum, AtomicSum term) const { sum += term; }
  // NOLINTEND(readability-convert-member-functions-to-static)
};

}  // namespace cudafilters
