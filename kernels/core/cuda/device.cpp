#include "kernels/core/cuda/device.h"

// A toolkit may be installed without this part.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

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

OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return {stream, cudaStreamDestroy};
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  return {event, cudaEventDestroy};
}

void record(const Event& event, Stream stream) {
  if (cudaEventRecord(event.get(), stream) != cudaSuccess) cudaStreamSynchronize(stream);
}

void queue_wait(const Event& event, Stream stream) {
  if (cudaStreamWaitEvent(stream, event.get()) != cudaSuccess) cudaEventSynchronize(event.get());
}

#ifdef NVTX_VERSION
void begin_range(const char* name) { nvtxRangePushA(name); }
void end_range() { nvtxRangePop(); }
#else
void begin_range(const char* /*name*/) {}
void end_range() {}
#endif

}  // namespace cudafilters::cuda
