// What cudahog does with each frame: describes it, searches it, and draws the view.
#pragma once

#include "gst/base/processor.h"
#include "gst/hog/settings.h"

namespace cudafilters::hog {

// `settings` is the element's copy for the current frame.
std::unique_ptr<Processor> make_processor(GstElement* element, const FrameSettings& settings,
                                          const Setup& setup);

}  // namespace cudafilters::hog
