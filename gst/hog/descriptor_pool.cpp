#include "gst/hog/descriptor_pool.h"

#include <mutex>

namespace cudafilters::hog {
namespace {

// GST_MAP_CUDA, which asks for the device's address.
constexpr int kMapDevice = GST_MAP_FLAG_LAST << 1;

struct DeviceMemory : GstMemory {
  std::shared_ptr<Device> device;
  std::shared_ptr<uint8_t> on_device;

  std::mutex lock;
  SharedStream writer;
  std::shared_ptr<uint8_t> on_host;  // allocated when the host first maps it
  bool host_is_current = false;
};

struct GstCudaHogAllocator {
  GstAllocator parent;
  std::shared_ptr<Device> device;
};
struct GstCudaHogAllocatorClass {
  GstAllocatorClass parent_class;
};
G_DEFINE_TYPE(GstCudaHogAllocator, descriptor_allocator, GST_TYPE_ALLOCATOR)

std::shared_ptr<Device>& device_of(gpointer allocator) {
  return static_cast<GstCudaHogAllocator*>(allocator)->device;
}

GstMemory* allocate(GstAllocator* allocator, gsize size, GstAllocationParams* /*params*/) try {
  auto memory = std::make_unique<DeviceMemory>();
  memory->device = device_of(allocator);
  memory->on_device = memory->device->allocate(size);
  gst_memory_init(memory.get(), GST_MEMORY_FLAG_NO_SHARE, allocator, nullptr, size, 0, 0, size);
  return memory.release();
} catch (const std::exception& error) {
  GST_WARNING_OBJECT(allocator, "%s", error.what());
  return nullptr;
}

gpointer map(GstMemory* mapped, gsize /*size*/, GstMapFlags flags) try {
  DeviceMemory& memory = *static_cast<DeviceMemory*>(mapped);
  const std::lock_guard guard(memory.lock);
  if ((flags & kMapDevice) != 0) {
    memory.device->wait(memory.writer.handle);
    if ((flags & GST_MAP_WRITE) != 0) memory.host_is_current = false;
    return memory.on_device.get();
  }
  if (!memory.on_host) memory.on_host = memory.device->allocate_pinned(memory.maxsize);
  if (!memory.host_is_current) {
    const auto bytes = static_cast<int>(memory.maxsize);
    memory.device->queue_copy({memory.on_device.get(), bytes, true},
                              {memory.on_host.get(), bytes, false}, bytes, 1, memory.writer.handle);
    memory.device->wait(memory.writer.handle);
    memory.host_is_current = true;
  }
  return memory.on_host.get();
} catch (const std::exception& error) {
  GST_ERROR_OBJECT(mapped->allocator, "%s", error.what());
  return nullptr;
}

void descriptor_allocator_class_init(GstCudaHogAllocatorClass* klass) {
  GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
  GST_ALLOCATOR_CLASS(klass)->free = [](GstAllocator* /*allocator*/, GstMemory* memory) {
    delete static_cast<DeviceMemory*>(memory);
  };
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    std::destroy_at(&device_of(object));
    G_OBJECT_CLASS(descriptor_allocator_parent_class)->finalize(object);
  };
}

void descriptor_allocator_init(GstCudaHogAllocator* self) {
  std::construct_at(&self->device);
  self->parent.mem_type = "GstCudaHogMemory";
  self->parent.mem_map = map;
  self->parent.mem_unmap = [](GstMemory* /*memory*/) {};
  // With this flag, GStreamer allocates copies of our memory from the system allocator.
  GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

[[noreturn]] void throw_out_of_memory() {
  throw Error(
      "Could not allocate a descriptor. Free some memory, or hold fewer frames downstream.");
}

}  // namespace

DescriptorPool::DescriptorPool(size_t floats, std::shared_ptr<Device> device)
    : on_device_(device != nullptr) {
  if (floats == 0) return;
  Owned<GstAllocator> allocator;
  if (on_device_) {
    allocator.reset(
        GST_ALLOCATOR(gst_object_ref_sink(g_object_new(descriptor_allocator_get_type(), nullptr))));
    device_of(allocator.get()) = std::move(device);
  }
  GstAllocationParams params;
  gst_allocation_params_init(&params);
  params.align = 63;
  pool_.reset(gst_buffer_pool_new());
  GstStructure* config = gst_buffer_pool_get_config(pool_.get());
  gst_buffer_pool_config_set_params(config, nullptr, floats * sizeof(float), 0, 0);
  gst_buffer_pool_config_set_allocator(config, allocator.get(), &params);
  if (gst_buffer_pool_set_config(pool_.get(), config) == FALSE ||
      gst_buffer_pool_set_active(pool_.get(), TRUE) == FALSE) {
    throw_out_of_memory();
  }
}

DescriptorPool::~DescriptorPool() {
  if (pool_) gst_buffer_pool_set_active(pool_.get(), FALSE);
}

DescriptorPool::Descriptor DescriptorPool::acquire(const SharedStream& stream) {
  if (!pool_) return {Owned<GstBuffer>(gst_buffer_new()), nullptr};
  GstBuffer* acquired = nullptr;
  if (gst_buffer_pool_acquire_buffer(pool_.get(), &acquired, nullptr) != GST_FLOW_OK)
    throw_out_of_memory();
  Owned<GstBuffer> buffer(acquired);
  if (on_device_) {
    DeviceMemory& memory = *static_cast<DeviceMemory*>(gst_buffer_peek_memory(acquired, 0));
    memory.writer = stream.shared();
    memory.host_is_current = false;
    return {std::move(buffer), reinterpret_cast<float*>(memory.on_device.get())};
  }
  // System memory stays where it is when it is unmapped.
  GstMapInfo map;
  if (gst_buffer_map(acquired, &map, GST_MAP_WRITE) == FALSE) throw_out_of_memory();
  auto* data = reinterpret_cast<float*>(map.data);
  gst_buffer_unmap(acquired, &map);
  return {std::move(buffer), data};
}

}  // namespace cudafilters::hog
