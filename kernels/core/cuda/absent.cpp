// Stands in for the CUDA runtime in a build without the toolkit.
#include "kernels/core/cuda/absent.h"

#include "kernels/core/cuda/device.h"
#include "kernels/core/cuda/graph.h"

namespace cudafilters {

void require_cuda_kernels() { cuda::throw_absent(); }

namespace cuda {

int kernel_architecture() { throw_absent(); }

void* allocate_device(size_t /*bytes*/) { throw_absent(); }
void free_device(void* /*memory*/) {}
void* allocate_pinned(size_t /*bytes*/) { throw_absent(); }
void free_pinned(void* /*memory*/) {}

void clear(void* /*memory*/, size_t /*bytes*/, Stream /*stream*/) { throw_absent(); }
void upload(void* /*memory*/, std::span<const std::byte> /*bytes*/, Stream /*stream*/) {
  throw_absent();
}
void wait(Stream /*stream*/) { throw_absent(); }

OwnedStream make_stream() { throw_absent(); }
Event make_event() { throw_absent(); }
void record(const Event& /*event*/, Stream /*stream*/) {}
void queue_wait(const Event& /*event*/, Stream /*stream*/) {}

// NOLINTBEGIN(readability-convert-member-functions-to-static): the real ones use their members
void Graph::end(bool /*overlaps_launches*/) { throw_absent(); }
void Graph::upload(Stream /*stream*/) const { throw_absent(); }
void Graph::launch(Stream /*stream*/) const { throw_absent(); }
// NOLINTEND(readability-convert-member-functions-to-static)

void begin_range(const char* /*name*/) {}
void end_range() {}

}  // namespace cuda
}  // namespace cudafilters
