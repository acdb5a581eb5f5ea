// The base class of every element here. It owns caps, pools, QoS, metas and the choice of back end,
// and turns exceptions into bus errors. A subclass adds properties and a Processor.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/runner.h"

namespace cudafilters {

struct GstCudaFiltersBase {
  GstBaseTransform parent;
  struct Private;
  Private* state;
};

struct GstCudaFiltersBaseClass {
  GstBaseTransformClass parent_class;

  // Called on the streaming thread for each new format, and for each field of interlaced video.
  std::unique_ptr<Processor> (*make_processor)(GstCudaFiltersBase* filter, const Backend& backend);
  // Whether the current settings leave every frame as it is.
  bool (*is_identity)(GstCudaFiltersBase* filter);
};

GType filter_base_get_type();

constexpr auto kLiveProperty =
    static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                             GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE);
constexpr auto kReadOnlyProperty =
    static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);

}  // namespace cudafilters
