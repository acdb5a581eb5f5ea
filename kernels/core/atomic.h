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

}  // namespace cudafilters
