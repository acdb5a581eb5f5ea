// The CUDA runtime behind owning types and exceptions. All of it works in the current context.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>

#include "kernels/core/backend.h"

namespace cudafilters::cuda {

// Throws an Error that completes "CUDA could not <action>".
void check(cudaError_t result, const char* action);

struct Limits {
  int shared_bytes_per_block;
  int shared_bytes_per_multiprocessor;
  int multiprocessors;
};

// Code that runs from the compute_75 fallback gets that architecture's limits on any GPU, so that
// any GPU can test it.
Limits current_limits();

// The architecture that the running kernels were written for: 75 for compute_75.
int kernel_architecture();

struct Queue {
  Stream stream;
  bool overlap;  // whether a kernel may start up while the one before it drains
};
inline bool kernels_may_overlap() { return kernel_architecture() >= 90; }

struct FreeDevice {
  void operator()(void* memory) const { cudaFree(memory); }
};
struct FreePinned {
  void operator()(void* memory) const { cudaFreeHost(memory); }
};

template <typename T>
using DeviceMemory = std::unique_ptr<T, FreeDevice>;
template <typename T>
using PinnedMemory = std::unique_ptr<T, FreePinned>;

// Zero by the time `stream` gets to the caller's next work.
template <typename T>
DeviceMemory<T> allocate_device(size_t count, Stream stream) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "allocate working memory");
  DeviceMemory<T> owned(static_cast<T*>(memory));
  check(cudaMemsetAsync(memory, 0, count * sizeof(T), stream), "clear working memory");
  return owned;
}

// In stream order. The driver of a discrete GPU has staged pageable memory by the time this
// returns. CUDA does not promise that, but to wait here would stall each region that has a sigma of
// its own.
template <typename T>
void upload_to(T* memory, std::span<const T> values, Stream stream) {
  check(cudaMemcpyAsync(memory, values.data(), values.size_bytes(), cudaMemcpyHostToDevice, stream),
        "upload a table");
}

template <typename T>
DeviceMemory<T> upload(std::span<const T> values, Stream stream) {
  DeviceMemory<T> memory = allocate_device<T>(values.size(), stream);
  upload_to(memory.get(), values, stream);
  return memory;
}

// A zero in host memory that kernels can write.
template <typename T>
PinnedMemory<T> allocate_pinned() {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, sizeof(T), cudaHostAllocMapped), "allocate pinned memory");
  return PinnedMemory<T>(new (memory) T{});
}

}  // namespace cudafilters::cuda
