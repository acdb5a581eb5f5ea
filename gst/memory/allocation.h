// Answers to the allocation query, on both pads.
#pragma once

#include "gst/memory/device.h"

namespace cudafilters {

// What a new pool allocates from.
struct PoolSource {
  std::shared_ptr<Device> device;  // not null if the caps are CUDAMemory
  bool pinned;                     // whether system memory will be copied to or from the GPU
};

// Offers upstream a pool, which shares the CUDA stream of `output_pool`.
void propose_pool(GstQuery* query, const PoolSource& source, GstBufferPool* output_pool,
                  guint min_buffers);

// Chooses and configures the pool for our output, and puts it first in downstream's answer. Returns
// how many buffers downstream may hold at once.
guint decide_pool(GstQuery* query, const PoolSource& source);

}  // namespace cudafilters
