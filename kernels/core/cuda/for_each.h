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
constexpr int kRegistersPerMultiprocessor = 64 * 1024;

template <typename Kernel>
constexpr int kThreadsPerElement = 1;
template <typename Kernel>
requires(Kernel::kTeamSize > 1) constexpr int kThreadsPerElement<Kernel> = Kernel::kTeamSize;

// A kernel's `kMaxRegisters` keeps the compiler from trading too much occupancy for fewer waits.
template <typename Kernel>
constexpr int kBlocksPerMultiprocessor = 0;
template <typename Kernel>
requires(Kernel::kMaxRegisters > 0) constexpr int kBlocksPerMultiprocessor<Kernel> =
    kRegistersPerMultiprocessor / (Kernel::kMaxRegisters * kWarpSize * kRowsPerBlock);

// Two narrow chroma planes lie side by side in the grid, below luma.
struct ChromaBlocks {
  unsigned top = ~0U;
  unsigned width = 0;

  [[nodiscard]] __device__ uint3 place(uint3 block) const {
    if (block.y < top) return block;
    const unsigned second = block.x >= width ? 1 : 0;
    return {block.x - second * width, block.y - top, 1 + second};
  }
};

// The whole thread block calls this together.
template <typename T>
__device__ const T& copy_to_shared(const T& original) {
  static_assert(alignof(T) == sizeof(uint4));
  constexpr int kThreads = kWarpSize * kRowsPerBlock;
  constexpr int kVectors = sizeof(T) / sizeof(uint4);
  __shared__ T copy;
#pragma unroll
  for (int first = 0; first < kVectors; first += kThreads) {
    const int i = first + threadIdx.y * kWarpSize + threadIdx.x;
    if (i < kVectors)
      reinterpret_cast<uint4*>(&copy)[i] = __ldg(reinterpret_cast<const uint4*>(&original) + i);
  }
  __syncthreads();
  return copy;
}

// Neighbours in a warp are neighbours in a row, so that their loads coalesce.
template <typename Kernel>
__global__ __launch_bounds__(
    kWarpSize* kRowsPerBlock,
    kBlocksPerMultiprocessor<Kernel>) void run_kernel(const __grid_constant__ Kernel kernel,
                                                      Range range, ChromaBlocks chroma) {
  static_assert(sizeof(Kernel) + sizeof(Range) + sizeof(ChromaBlocks) <= 4096,
                "CUDA's limit on a kernel's arguments");
  const uint3 block = chroma.place(blockIdx);
  const int x = (block.x * kWarpSize + threadIdx.x) / kThreadsPerElement<Kernel>;
  const int y = block.y * kRowsPerBlock + threadIdx.y;
  await_previous_kernel();
  const bool is_inside = (NeedsWholeWarps<Kernel> || x < range.width) && y < range.height;
  if constexpr (HasConstants<Kernel>) {
    const auto& constants = copy_to_shared(kernel.constants());
    if (is_inside) kernel(x, y, block.z, constants);
  } else if (is_inside) {
    kernel(x, y, block.z);
  }
}

template <typename Kernel>
void for_each(const Queue& queue, Range range, const Kernel& kernel) {
  const auto blocks_across = [](int width) -> unsigned {
    return ceil_div(width * kThreadsPerElement<Kernel>, kWarpSize);
  };
  dim3 grid(blocks_across(range.width), ceil_div(range.height, kRowsPerBlock), range.depth);
  ChromaBlocks chroma;
  if (range.depth == 3 && range.chroma_width > 0 && range.chroma_width < range.width) {
    chroma = {grid.y, blocks_across(range.chroma_width)};
    grid =
        dim3(max(grid.x, 2 * chroma.width), grid.y + ceil_div(range.chroma_height, kRowsPerBlock));
  }
  launch(queue, run_kernel<Kernel>, grid, dim3(kWarpSize, kRowsPerBlock), 0, kernel, range, chroma);
}

#else

template <typename Kernel>
void for_each(const Queue& /*queue*/, Range /*range*/, const Kernel& /*kernel*/) {
  throw_absent();
}

#endif

}  // namespace cudafilters::cuda
