// The cudabm3d element.
#pragma once

#include <glib-object.h>

namespace cudafilters::bm3d {

GType element_get_type();

}  // namespace cudafilters::bm3d
