// Portable kernels: small structs that both back ends run from one definition.
//
// A kernel's members are its inputs and outputs, and kernel(x, y, z) computes one element of a
// range. Elements run in any order, and share nothing but sums of integers. On the GPU, a kernel
// with a `kTeamSize` is called by a whole Team for each element. for_each.h runs them.
#pragma once

#include "kernels/core/cuda/device.h"

namespace cudafilters {

struct Range {
  int width = 1;
  int height = 1;
  int depth = 1;
};

namespace cuda {

// A stage's launches.cpp instantiates this for each of its kernels.
template <typename Kernel>
void for_each(const Queue& queue, Range range, const Kernel& kernel);

}  // namespace cuda
}  // namespace cudafilters
