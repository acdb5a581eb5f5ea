// Launching a chain of kernels with no gaps between them.
#pragma once

#include <type_traits>

#include "kernels/core/cuda/graph.h"
#include "kernels/core/cuda/runtime.h"

namespace cudafilters::cuda {

// Whether a multiprocessor of the architecture that is being compiled for has over 128 KB of shared
// memory. Those of T4s and RTX cards have 64 or 100.
#if __CUDA_ARCH__ == 750 || __CUDA_ARCH__ == 860 || __CUDA_ARCH__ == 890 || __CUDA_ARCH__ >= 1200
constexpr bool kHasLargeSharedMemory = false;
#else
constexpr bool kHasLargeSharedMemory = true;
#endif

// A kernel may start before the previous one has finished. So every kernel calls this before it
// touches global memory, and before any early return.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <typename... Parameters>
void launch(const Queue& queue, void (*kernel)(Parameters...), dim3 grid, dim3 block,
            size_t shared_bytes, const std::type_identity_t<Parameters>&... arguments) {
  if (queue.graph != nullptr) {
    const std::array<Argument, sizeof...(Parameters)> bytes = {
        Argument(reinterpret_cast<const std::byte*>(&arguments), sizeof(arguments))...};
    return queue.graph->add({reinterpret_cast<const void*>(kernel),
                             {grid.x, grid.y, grid.z},
                             {block.x, block.y, block.z},
                             static_cast<unsigned>(shared_bytes)},
                            bytes);
  }
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{grid,         block,    shared_bytes,
                                  queue.stream, &overlap, queue.overlaps_launches ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "start a kernel");
}

template <typename... Parameters>
void allow_shared_memory(void (*kernel)(Parameters...), size_t bytes) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "reserve shared memory");
}

}  // namespace cudafilters::cuda
