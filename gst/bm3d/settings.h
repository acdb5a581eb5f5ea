// cudabm3d's settings, and the properties that set them.
#pragma once

#include "gst/base/properties.h"
#include "kernels/denoise/denoise.h"

namespace cudafilters::bm3d {

struct Settings : denoise::Params {
  Settings() { temporal = true; }

  denoise::Method method;  // a change in it makes a new denoiser
};

// `measured_sigma` gives an instance's latest noise level, for the read-only property.
void install_properties(const PropertyTable<Settings>& table,
                        float (*measured_sigma)(gpointer instance));

}  // namespace cudafilters::bm3d
