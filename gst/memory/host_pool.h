// The pool for frames in system memory.
#pragma once

#include "gst/memory/device.h"

namespace cudafilters {

// A video pool of system memory that starts as zeros. With a device the memory is pinned, which
// makes transfers several times faster.
Owned<GstBufferPool> new_host_pool(std::shared_ptr<Device> device);

}  // namespace cudafilters
