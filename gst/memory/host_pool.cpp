#include "gst/memory/host_pool.h"

#include <cstring>

namespace cudafilters {
namespace {

struct GstCudaFiltersHostAllocator {
  GstAllocator parent;
  std::shared_ptr<Device> device;
};
struct GstCudaFiltersHostAllocatorClass {
  GstAllocatorClass parent_class;
};
G_DEFINE_TYPE(GstCudaFiltersHostAllocator, host_allocator, GST_TYPE_ALLOCATOR)

GstCudaFiltersHostAllocator& as_host_allocator(gpointer object) {
  return *static_cast<GstCudaFiltersHostAllocator*>(object);
}

// The result is ordinary wrapped memory, which any element can map, share and copy.
GstMemory* allocate(GstAllocator* allocator, gsize size, GstAllocationParams* params) try {
  using Block = std::shared_ptr<uint8_t>;
  const Device* device = as_host_allocator(allocator).device.get();
  const gsize alignment = std::max<gsize>(params->align + 1, 64);
  const gsize padded = params->prefix + size + params->padding;
  size_t bytes = padded + alignment;
  auto block = std::make_unique<Block>(
      device != nullptr ? device->allocate_pinned(bytes)
                        : Block(new uint8_t[bytes], std::default_delete<uint8_t[]>()));
  void* data = std::memset(block->get(), 0, bytes);
  std::align(alignment, padded, data, bytes);
  return gst_memory_new_wrapped(params->flags, data, padded, params->prefix, size, block.release(),
                                [](gpointer owner) { delete static_cast<Block*>(owner); });
} catch (const std::exception& error) {
  GST_WARNING_OBJECT(allocator, "%s", error.what());
  return nullptr;
}

void host_allocator_class_init(GstCudaFiltersHostAllocatorClass* klass) {
  GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    std::destroy_at(&as_host_allocator(object).device);
    G_OBJECT_CLASS(host_allocator_parent_class)->finalize(object);
  };
}

void host_allocator_init(GstCudaFiltersHostAllocator* self) { std::construct_at(&self->device); }

// The allocator is private to the pool. If the allocation query offered it too, some elements would
// use it to pin new memory for every frame, which takes milliseconds.
struct GstCudaFiltersHostPool {
  GstVideoBufferPool parent;
  GstAllocator* allocator;
};
struct GstCudaFiltersHostPoolClass {
  GstVideoBufferPoolClass parent_class;
};
G_DEFINE_TYPE(GstCudaFiltersHostPool, host_pool, GST_TYPE_VIDEO_BUFFER_POOL)

GstCudaFiltersHostPool& as_host_pool(gpointer object) {
  return *static_cast<GstCudaFiltersHostPool*>(object);
}

gboolean set_config(GstBufferPool* pool, GstStructure* config) {
  GstAllocationParams params;
  gst_buffer_pool_config_get_allocator(config, nullptr, &params);
  gst_buffer_pool_config_set_allocator(config, as_host_pool(pool).allocator, &params);
  return GST_BUFFER_POOL_CLASS(host_pool_parent_class)->set_config(pool, config);
}

void host_pool_class_init(GstCudaFiltersHostPoolClass* klass) {
  GST_BUFFER_POOL_CLASS(klass)->set_config = set_config;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    gst_object_unref(as_host_pool(object).allocator);
    G_OBJECT_CLASS(host_pool_parent_class)->finalize(object);
  };
}

void host_pool_init(GstCudaFiltersHostPool* self) {
  self->allocator =
      GST_ALLOCATOR(gst_object_ref_sink(g_object_new(host_allocator_get_type(), nullptr)));
}

}  // namespace

Owned<GstBufferPool> new_host_pool(std::shared_ptr<Device> device) {
  gpointer pool = gst_object_ref_sink(g_object_new(host_pool_get_type(), nullptr));
  as_host_allocator(as_host_pool(pool).allocator).device = std::move(device);
  return Owned<GstBufferPool>(GST_BUFFER_POOL(pool));
}

}  // namespace cudafilters
