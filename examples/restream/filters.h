// The plugin's elements, as a camera's settings ask for them.
#pragma once

#include <vector>

#include "examples/restream/config.h"
#include "examples/restream/pipeline.h"

namespace cudafilters::restream {

// Tries each property on a small frame, so that a mistake is a ConfigError at the start, with its
// place, and not a camera that never comes up.
void check_filters(const CameraConfig& camera);

// In order, not yet linked. The first is the denoiser.
std::vector<GstElement*> add_filters(const Pipeline& pipeline, const CameraConfig& camera);

}  // namespace cudafilters::restream
