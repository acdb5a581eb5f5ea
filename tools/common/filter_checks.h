// Tries settings on a small frame, so that a bad one is a ConfigError at the start, with its
// origin, and not a pipeline that fails later.
#pragma once

#include "tools/common/filter_settings.h"

namespace cudafilters::common {

// For one ELEMENT.PROPERTY.
void check_property(const Setting& setting);

// Checks each property, and refuses a mask that would hide nothing. `name` is what messages call
// the video that is filtered.
void check_filters(const FilterSettings& settings, const std::string& name);

}  // namespace cudafilters::common
