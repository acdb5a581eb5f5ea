#pragma once

#include "tools/restream/config.h"

namespace cudafilters::restream {

// Tries each property on a small frame, so that a mistake is a ConfigError at the start, with its
// place, and not a camera that never comes up. A mask that would hide nothing is a mistake too.
void check_filters(const CameraConfig& camera);

}  // namespace cudafilters::restream
