// The base class of every element here. It owns caps, pools, QoS, metas and the choice of back end,
// and turns exceptions into bus errors. A subclass adds properties and a Processor.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/base/properties.h"
#include "gst/base/runner.h"

namespace cudafilters {

struct GstCudaFiltersBase {
  GstBaseTransform parent;
  struct Private;
  Private* state;
};

// What a Processor is made for.
struct Setup {
  GstVideoInfo info;
  Field field;
  Backend backend;
};

struct GstCudaFiltersBaseClass {
  GstBaseTransformClass parent_class;

  // Called on the streaming thread for each new format, and each field that is taken apart.
  std::unique_ptr<Processor> (*make_processor)(GstCudaFiltersBase* filter, const Setup& setup);
  // Copies the properties for the processors: at the start, for negotiation, and before each frame.
  // Returns whether they leave a frame as it is, and throws Error if they cannot be used.
  bool (*take_settings)(GstCudaFiltersBase* filter);
  // An analyser's processor takes interlaced frames whole, and sees those that pass through too.
  // If its output is not video, they all pass through, and it replaces them in generate_output().
  bool is_analyser;
};

GType filter_base_get_type();

// For a subclass's class_init: both pads, with every format.
void add_video_pads(GstElementClass* klass, const char* other_output = nullptr);

}  // namespace cudafilters
