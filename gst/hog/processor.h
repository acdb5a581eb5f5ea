// What cudahog does with each frame: describes it, searches it, and draws the view.
#pragma once

#include "gst/base/filter.h"
#include "gst/hog/properties.h"

namespace cudafilters {

// `plan` is the element's, and holds each frame's settings in turn.
std::unique_ptr<Processor> make_hog_processor(GstElement* element, const HogPlan& plan,
                                              const Setup& setup);

}  // namespace cudafilters
