// Buffers for descriptors. One on the GPU is downloaded only when the host maps it.
#pragma once

#include "gst/memory/device.h"

namespace cudafilters::hog {

class DescriptorPool {
 public:
  // With a null `device`, the buffers are in system memory.
  DescriptorPool(size_t floats, std::shared_ptr<Device> device);
  ~DescriptorPool();
  DescriptorPool(const DescriptorPool&) = delete;
  DescriptorPool& operator=(const DescriptorPool&) = delete;

  struct Descriptor {
    Owned<GstBuffer> buffer;
    float* data;  // in the back end's memory
  };
  // A map of the buffer will wait for what is queued on `stream`.
  Descriptor acquire(const SharedStream& stream);

 private:
  Owned<GstBufferPool> pool_;  // null for descriptors of no size
  bool on_device_;
};

}  // namespace cudafilters::hog
