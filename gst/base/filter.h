// The base class of every element here. It handles caps, pools, QoS, metas and the choice of back
// end, and turns exceptions into bus errors. A subclass adds its settings and a Processor.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/base/processor.h"

namespace cudafilters {

struct FilterState;

struct GstCudaFiltersBase {
  GstBaseTransform parent;
  FilterState* state;
};

struct GstCudaFiltersBaseClass {
  GstBaseTransformClass parent_class;

  // Copies the settings from behind the object lock, for the processors to read. It is called at
  // the start, during negotiation and before each frame. Returns whether they leave the picture
  // unchanged (passthrough), and throws Error if they are invalid.
  bool (*take_settings)(GstCudaFiltersBase* filter);
  // Called on the streaming thread after each negotiation: once for progressive frames, and once
  // for each field of interlaced ones.
  std::unique_ptr<Processor> (*make_processor)(GstCudaFiltersBase* filter, const Setup& setup);
  // An analyser's processor gets interlaced frames whole, and also sees frames that pass through.
  // If its output is not video, every frame passes through, and the subclass swaps each for its own
  // buffer in generate_output().
  bool is_analyser;
};

GType filter_base_get_type();

// Adds both pad templates, with every format. `other_output` is further caps for the source pad.
void add_video_pads(GstElementClass* klass, const char* other_output = nullptr);

}  // namespace cudafilters
