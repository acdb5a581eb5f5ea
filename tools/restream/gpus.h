#pragma once

#include <memory>
#include <vector>

#include "tools/restream/config.h"
#include "gst/owned.h"

namespace cudafilters::restream {

// A GPU's cameras all share one CUDA context: each one more would take half a gigabyte, and the GPU
// runs only one context at a time.
struct Gpu {
  int id;
  Owned<GstContext> context;
};

// For each camera the GPU that it names, or else the one with the fewest cameras, or null if there
// is none. Throws ConfigError.
std::vector<std::shared_ptr<const Gpu>> assign_gpus(const std::vector<CameraConfig>& cameras);

}  // namespace cudafilters::restream
