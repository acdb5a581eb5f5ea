// The cudahog element.
#pragma once

#include <glib-object.h>

namespace cudafilters::hog {

GType element_get_type();

}  // namespace cudafilters::hog
