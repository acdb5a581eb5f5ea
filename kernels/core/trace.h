// Names the stages in a profiler's timeline, such as that of Nsight Systems.
#pragma once

#include "kernels/core/cuda/device.h"

namespace cudafilters {

// An NVTX range, which lasts until this is destroyed.
class TraceRange {
 public:
  explicit TraceRange(const char* name) { cuda::begin_range(name); }
  ~TraceRange() { cuda::end_range(); }
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace cudafilters
