// The cudabm3d element.
#pragma once

#include <glib-object.h>

namespace cudafilters {

GType bm3d_element_get_type();

}  // namespace cudafilters
