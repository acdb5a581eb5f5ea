// Registration only. A plugin that fails to load stays blacklisted, so nothing here touches CUDA.
#include <gst/gst.h>

#include "gst/blur/element.h"
#include "gst/bm3d/element.h"
#include "gst/hog/element.h"

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  return gst_element_register(plugin, "cudabm3d", GST_RANK_NONE,
                              cudafilters::bm3d::element_get_type()) &&
         gst_element_register(plugin, "cudagaussianblur", GST_RANK_NONE,
                              cudafilters::blur::element_get_type()) &&
         gst_element_register(plugin, "cudahog", GST_RANK_NONE,
                              cudafilters::hog::element_get_type());
}

}  // namespace

// GStreamer refuses a plugin that declares a newer version than its own. This declares 1.22, the
// oldest that it runs on, whatever it was built against.
GST_PLUGIN_DEFINE(1, 22, cudafilters, "Fast video filters for NVIDIA GPUs and for CPUs",
                  plugin_init, VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
