// How a camera's own settings for masks combine with the defaults.
#pragma once

#include "tools/restream/config/config.h"

namespace cudafilters::restream::config {

struct Tables {
  Table file, flags;
  Table all;  // the file's, overridden by the flags
};

// Takes a camera whose own settings have simply replaced the defaults, and mends what that gets
// wrong. It adds to the config's notices and skipped defaults, and throws ConfigError if a mask
// that a flag asks for would be dropped.
void reconcile_masks(CameraSettings& camera, const Tables& tables, Config& config);

}  // namespace cudafilters::restream::config
