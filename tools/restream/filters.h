// The plugin's elements, as a camera's settings ask for them.
#pragma once

#include <vector>

#include "tools/restream/config.h"
#include "tools/restream/pipeline.h"

namespace cudafilters::restream {

inline const std::vector<std::string> kElements{"cudabm3d", "cudahog", "cudagaussianblur"};

// In order, not yet linked. The first is the denoiser.
std::vector<GstElement*> add_filters(const Pipeline& pipeline, const CameraConfig& camera);

}  // namespace cudafilters::restream
