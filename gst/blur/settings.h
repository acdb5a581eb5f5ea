// cudagaussianblur's settings, and the properties that set them.
#pragma once

#include "gst/base/properties.h"
#include "gst/blur/mask.h"
#include "kernels/blur/blur.h"

namespace cudafilters::blur {

struct Settings : Params {
  MaskSettings mask;
  double margin = 0;
  guint32 fill_color = 0xff000000;

  // Throws Error if a property has a value that its GParamSpec could not refuse.
  void check() const;
};

struct FrameSettings : Settings {
  // The size of the stream's first frame, which stands in for an unset regions-size.
  Size first_frame;
};

void install_properties(const PropertyTable<Settings>& table);

}  // namespace cudafilters::blur
