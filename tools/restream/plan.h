#pragma once

#include <optional>
#include <vector>

#include "tools/common/gpus.h"
#include "tools/restream/config/config.h"

namespace cudafilters::restream {

// Settings that have been checked, with GPUs for the cameras. Applying one cannot fail.
struct Plan {
  struct Camera {
    config::CameraSettings settings;
    std::optional<common::GpuLease> gpu;  // none keeps what the camera of this name has
  };

  config::ServerSettings server;
  std::vector<Camera> cameras;
};

}  // namespace cudafilters::restream
