// What cudabm3d does with each frame.
#pragma once

#include <atomic>

#include "gst/base/processor.h"
#include "gst/bm3d/settings.h"

GST_DEBUG_CATEGORY_EXTERN(cudabm3d_debug);

namespace cudafilters::bm3d {

// `settings` is the element's copy for the current frame. After each frame, the processor stores
// the luma noise level that it used in `measured_sigma`.
std::unique_ptr<Processor> make_processor(GstElement* element, const Settings& settings,
                                          const Setup& setup, std::atomic<float>& measured_sigma);

}  // namespace cudafilters::bm3d
