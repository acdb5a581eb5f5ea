// What code for both back ends needs of CUDA, without CUDA's headers. It works in the current
// context, and throws Error. Only the Workspace calls the memory functions.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "kernels/core/backend.h"

struct CUevent_st;

namespace cudafilters::cuda {

// The architecture that the running kernels were written for: 75 for compute_75.
int kernel_architecture();

class Graph;

// Where kernels are launched.
struct Queue {
  Stream stream = nullptr;
  // Programmatic dependent launch: a kernel may start up while the one before it finishes.
  bool overlaps_launches = false;
  // If this is set, kernels are added to it, and nothing else may be queued.
  Graph* graph = nullptr;
};
inline Queue make_queue(Stream stream) { return {stream, kernel_architecture() >= 90}; }

void* allocate_device(size_t bytes);
void free_device(void* memory);
// This is host memory that kernels can write.
void* allocate_pinned(size_t bytes);
void free_pinned(void* memory);

// Both only queue their work.
void clear(void* memory, size_t bytes, Stream stream);
void upload(void* memory, std::span<const std::byte> bytes, Stream stream);
// Returns when all that was queued has finished.
void wait(Stream stream);

using OwnedStream = std::shared_ptr<CUstream_st>;
OwnedStream make_stream();

// A point in one stream, for which another can wait. Destructors record and wait, so those two
// never throw. If either cannot be queued, the host waits instead.
using Event = std::shared_ptr<CUevent_st>;
Event make_event();
void record(const Event& event, Stream stream);
void queue_wait(const Event& event, Stream stream);

// These nest, and mark what this thread queues between them for a profiler, through NVTX.
void begin_range(const char* name);
void end_range();

}  // namespace cudafilters::cuda
