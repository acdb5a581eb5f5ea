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
  // If the depth is 3 and these are not 0, the kernel does nothing past them where z is 1 or 2.
  // That is so for subsampled chroma, and a back end may skip the kernel there.
  int chroma_width = 0;
  int chroma_height = 0;
};

// A kernel whose threads all read one table can return it from constants(), and gets it back as a
// fourth argument. On the GPU that is a copy in shared memory, where the kernel's other loads
// cannot evict it.
template <typename Kernel>
concept HasConstants = requires(const Kernel& kernel) {
  kernel.constants();
};

// On the GPU, a kernel with `kNeedsWholeWarps` is also called past the end of a row, up to a whole
// warp. It begins with clamp_lane_to_row().
template <typename Kernel>
concept NeedsWholeWarps = Kernel::kNeedsWholeWarps;

namespace cuda {

// A stage's launches.cpp instantiates this for each of its kernels.
template <typename Kernel>
void for_each(const Queue& queue, Range range, const Kernel& kernel);

}  // namespace cuda
}  // namespace cudafilters
