// Settings of the form ELEMENT.PROPERTY=VALUE.
#pragma once

#include <gst/gst.h>

#include "tools/common/setting.h"

namespace cudafilters::common {

std::string element_of(const Setting& setting);

// Throws ConfigError for a property or a value that the element does not have.
void set_property(GstElement* element, const Setting& setting);

}  // namespace cudafilters::common
