// Settings of the form ELEMENT.PROPERTY=VALUE.
#pragma once

#include <gst/gst.h>

#include "tools/restream/setting.h"

namespace cudafilters::restream {

std::string element_of(const Setting& setting);

// Throws ConfigError for a property or a value that the element does not have.
void set_property(GstElement* element, const Setting& setting);

}  // namespace cudafilters::restream
