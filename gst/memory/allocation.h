// Answers to the allocation query, on both pads.
#pragma once

#include "gst/memory/device.h"

namespace cudafilters {

struct PoolSource {
  std::shared_ptr<Device> device;  // not null if the caps are CUDAMemory
  bool pinned;                     // whether system memory will be copied to or from the GPU
};

// Offers upstream a pool, which shares the CUDA stream of `output_pool`.
void propose_pool(GstQuery* query, const PoolSource& source, GstBufferPool* output_pool,
                  guint min_buffers);

// Puts the pool for our output first in downstream's answer, configured. Returns how many buffers
// downstream holds.
guint decide_pool(GstQuery* query, const PoolSource& source);

}  // namespace cudafilters
