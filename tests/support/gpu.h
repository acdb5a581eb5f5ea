// Does with libgstcuda what an application or a neighbouring element would.
#pragma once

#include "gst/owned.h"
#include "tests/support/picture.h"

namespace cudafilters::test::gpu {

bool exists();
// A driver cannot compile the PTX of a toolkit that is newer than itself.
bool can_compile_ptx();
// Whether this GStreamer's CUDAMemory can carry a stream.
bool has_streams();

// The application's context, made on first use.
GstObject* context();
void release_context();
Owned<GstObject> new_context();
void give_context(GstElement* element, GstObject* context);
size_t free_bytes();

enum class PoolStream { kNone, kOwn };
Owned<GstBufferPool> new_pool(GstObject* context, const GstVideoInfo& info, PoolStream stream,
                              guint max_buffers = 0);

// The context of a buffer of CUDAMemory, and its stream. Both are null for other memory.
GstObject* context_of(GstBuffer* buffer);
void* stream_of(GstBuffer* buffer);

// As a producer would, this queues the copy without waiting if the memory has a stream.
void upload(const Picture& picture, GstBuffer* buffer);
// Queues many writes of `stale` and then one of `picture`, so that `picture` arrives well after the
// call. What it returns must outlive the copies.
std::shared_ptr<void> upload_late(const Picture& stale, const Picture& picture, GstBuffer* buffer);
void download(GstBuffer* buffer, Picture& picture);

bool is_pinned(const void* address);

// Holds all the GPU's free memory.
class MemoryReservation {
 public:
  MemoryReservation();
  // Frees 2 MiB. Returns false once 512 MiB have been freed.
  bool release_page();

 private:
  std::vector<std::shared_ptr<void>> spare_, rest_;
};

// The stream that an element last created with CuStreamCreate, as they do before GStreamer 1.24.
void* newest_stream();

// While it lives, CUDA refuses all work on the stream. It starts a graph capture and
// invalidates it, so nothing reaches the GPU and the context stays usable.
class BrokenStream {
 public:
  explicit BrokenStream(void* stream);

 private:
  std::shared_ptr<void> capture_;
};

}  // namespace cudafilters::test::gpu
