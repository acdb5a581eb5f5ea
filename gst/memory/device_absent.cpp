// Stands in for device.cpp in a build without CUDA.
#include "gst/memory/device.h"

namespace cudafilters {

const bool kCudaMemoryIsBuilt = false;

bool have_gpu() { return false; }

std::shared_ptr<Device> open_device(GstElement* /*element*/, int /*device_id*/) {
  require_cuda_kernels();
  return nullptr;
}

void offer_context(GstElement* /*element*/, GstContext* /*context*/) {}

}  // namespace cudafilters
