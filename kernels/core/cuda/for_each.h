// Defines cuda::for_each, for a stage's launches.cpp. nvcc compiles that file, or in a build
// without CUDA the host compiler does, and then every launch throws.
#pragma once

#include "kernels/core/range.h"

#ifdef __CUDACC__
#include "kernels/core/cuda/launch.cuh"
#include "kernels/core/portable.h"
#else
#include "kernels/core/cuda/absent.h"
#endif

namespace cudafilters::cuda {

#ifdef __CUDACC__

constexpr int kRowsPerBlock = 4;

template <typename Kernel>
constexpr int kThreadsPerElement = 1;
template <typename Kernel>
requires(Kernel::kTeamSize > 1) constexpr int kThreadsPerElement<Kernel> = Kernel::kTeamSize;

// Neighbours in a warp are neighbours in a row, so that their loads coalesce.
template <typename Kernel>
__global__ __launch_bounds__(kWarpSize* kRowsPerBlock) void run_kernel(
    const __grid_constant__ Kernel kernel, Range range) {
  static_assert(sizeof(Kernel) + sizeof(Range) <= 4096, "CUDA's limit on a kernel's arguments");
  const int x = (blockIdx.x * kWarpSize + threadIdx.x) / kThreadsPerElement<Kernel>;
  const int y = blockIdx.y * kRowsPerBlock + threadIdx.y;
  await_previous_kernel();
  if (x < range.width && y < range.height) kernel(x, y, blockIdx.z);
}

template <typename Kernel>
void for_each(const Queue& queue, Range range, const Kernel& kernel) {
  const dim3 grid(ceil_div(range.width * kThreadsPerElement<Kernel>, kWarpSize),
                  ceil_div(range.height, kRowsPerBlock), range.depth);
  launch(queue, run_kernel<Kernel>, grid, dim3(kWarpSize, kRowsPerBlock), 0, kernel, range);
}

#else

template <typename Kernel>
void for_each(const Queue& /*queue*/, Range /*range*/, const Kernel& /*kernel*/) {
  throw_absent();
}

#endif

}  // namespace cudafilters::cuda
