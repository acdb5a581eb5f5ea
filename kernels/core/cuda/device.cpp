#include "kernels/core/cuda/device.h"

#include "kernels/core/cuda/runtime.h"

namespace cudafilters::cuda {

void* allocate_device(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate working memory");
  return memory;
}

void free_device(void* memory) { cudaFree(memory); }

void* allocate_pinned(size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "allocate pinned memory");
  return memory;
}

void free_pinned(void* memory) { cudaFreeHost(memory); }

void clear(void* memory, size_t bytes, Stream stream) {
  check(cudaMemsetAsync(memory, 0, bytes, stream), "clear working memory");
}

// The driver of a discrete GPU has copied pageable memory to a staging buffer by the time this
// returns. CUDA does not promise that, but waiting here would stall the blur once for every region
// that has a sigma of its own.
void upload(void* memory, std::span<const std::byte> bytes, Stream stream) {
  check(cudaMemcpyAsync(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream),
        "upload a table");
}

void wait(Stream stream) { check(cudaStreamSynchronize(stream), "finish a frame"); }

}  // namespace cudafilters::cuda
