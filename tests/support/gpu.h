// The part of an application or a neighbouring element, played with libgstcuda directly.
#pragma once

#include "gst/owned.h"
#include "tests/support/picture.h"

namespace cudafilters::test::gpu {

bool exists();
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
                              guint most = 0);

// The context of a buffer of CUDAMemory, and its stream. Both are null for other memory.
GstObject* context_of(GstBuffer* buffer);
void* stream_of(GstBuffer* buffer);

// Like a producer, it only queues the copy if the memory has a stream.
void upload(const Picture& picture, GstBuffer* buffer);
// Queues a long run of writes of `stale` before it, so that `picture` arrives well after the call.
// What it returns must outlive the copies.
std::shared_ptr<void> upload_late(const Picture& stale, const Picture& picture, GstBuffer* buffer);
void download(GstBuffer* buffer, Picture& picture);

bool is_pinned(const void* address);

}  // namespace cudafilters::test::gpu
