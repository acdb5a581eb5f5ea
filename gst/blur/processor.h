// What cudagaussianblur does with each frame.
#pragma once

#include "gst/base/processor.h"
#include "gst/blur/settings.h"
#include "gst/blur/warnings.h"

GST_DEBUG_CATEGORY_EXTERN(cudagaussianblur_debug);

namespace cudafilters::blur {

// `settings` is the element's copy for the current frame.
std::unique_ptr<Processor> make_processor(GstElement* element, const FrameSettings& settings,
                                          MaskWarnings& warnings, const Setup& setup);

}  // namespace cudafilters::blur
