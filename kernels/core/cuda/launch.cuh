// Launching a chain of kernels with no gaps between them.
#pragma once

#include "kernels/core/cuda/runtime.h"

namespace cudafilters::cuda {

// A kernel may start before the previous one has finished. So every kernel calls this before it
// touches global memory, and before any early return.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <typename... Parameters, typename... Arguments>
void launch(const Queue& queue, void (*kernel)(Parameters...), dim3 grid, dim3 block,
            size_t shared_bytes, const Arguments&... arguments) {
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
