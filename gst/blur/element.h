// The cudagaussianblur element.
#pragma once

#include <glib-object.h>

namespace cudafilters {

GType blur_element_get_type();

}  // namespace cudafilters
