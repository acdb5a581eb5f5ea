// The cudagaussianblur element.
#pragma once

#include <glib-object.h>

namespace cudafilters::blur {

GType element_get_type();

}  // namespace cudafilters::blur
