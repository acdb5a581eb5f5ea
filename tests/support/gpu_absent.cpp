// Stands in for gpu.cpp in a build without CUDA, where every test that needs more is skipped.
#include "kernels/core/backend.h"
#include "tests/support/gpu.h"

namespace cudafilters::test::gpu {
namespace {

[[noreturn]] void absent() { throw Error("this build has no CUDA"); }

}  // namespace

bool exists() { return false; }
bool can_compile_ptx() { return false; }
bool has_streams() { return false; }
void release_context() {}
GstObject* context_of(GstBuffer* /*buffer*/) { return nullptr; }
bool is_pinned(const void* /*address*/) { return false; }

GstObject* context() { absent(); }
Owned<GstObject> new_context() { absent(); }
void give_context(GstElement* /*element*/, GstObject* /*context*/) { absent(); }
size_t free_bytes() { absent(); }
Owned<GstBufferPool> new_pool(GstObject* /*context*/, const GstVideoInfo& /*info*/,
                              PoolStream /*stream*/, guint /*max_buffers*/) {
  absent();
}
void* stream_of(GstBuffer* /*buffer*/) { absent(); }
void upload(const Picture& /*picture*/, GstBuffer* /*buffer*/) { absent(); }
std::shared_ptr<void> upload_late(const Picture& /*stale*/, const Picture& /*picture*/,
                                  GstBuffer* /*buffer*/) {
  absent();
}
void download(GstBuffer* /*buffer*/, Picture& /*picture*/) { absent(); }
MemoryReservation::MemoryReservation() { absent(); }
// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
bool MemoryReservation::release_page() { absent(); }
void* newest_stream() { absent(); }
BrokenStream::BrokenStream(void* /*stream*/) { absent(); }

}  // namespace cudafilters::test::gpu
