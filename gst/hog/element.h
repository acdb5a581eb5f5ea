// The cudahog element.
#pragma once

#include <glib-object.h>

namespace cudafilters {

GType hog_element_get_type();

}  // namespace cudafilters
