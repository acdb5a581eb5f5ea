#pragma once

#include <gst/gst.h>

namespace cudafilters::common {

// Corrects a decoder's caps where they would pass full-range video off as limited range.
void keep_full_range(GstElement* decoder);

}  // namespace cudafilters::common
