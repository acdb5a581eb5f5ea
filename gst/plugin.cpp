// Registration only. A plugin that fails to load stays blacklisted, so nothing here touches CUDA.
#include <gst/gst.h>

#include "gst/blur/element.h"
#include "gst/bm3d/element.h"
#include "gst/hog/element.h"

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  return gst_element_register(plugin, "cudabm3d", GST_RANK_NONE,
                              cudafilters::bm3d_element_get_type()) &&
         gst_element_register(plugin, "cudagaussianblur", GST_RANK_NONE,
                              cudafilters::blur_element_get_type()) &&
         gst_element_register(plugin, "cudahog", GST_RANK_NONE,
                              cudafilters::hog_element_get_type());
}

}  // namespace

// 1.22, whatever this is built against: the oldest GStreamer that may load it.
GST_PLUGIN_DEFINE(1, 22, cudafilters, "Fast video filters for NVIDIA GPUs and for CPUs",
                  plugin_init, VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
