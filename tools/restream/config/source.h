// The keys that say where a camera's video comes from and goes to. All throw ConfigError.
#pragma once

#include "tools/restream/config/config.h"

namespace cudafilters::restream::config {

void set_source(CameraSettings& camera, const common::Setting& setting);
void set_publish(CameraSettings& camera, const common::Setting& setting);
void set_tls_fingerprint(CameraSettings& camera, const common::Setting& setting);

}  // namespace cudafilters::restream::config
