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

// What a Processor is made for.
struct Setup {
  GstVideoInfo info;
  Part part;
  Backend backend;
};

struct GstCudaFiltersBaseClass {
  GstBaseTransformClass parent_class;

  // Called on the streaming thread for each new format, and for each field of interlaced video.
  std::unique_ptr<Processor> (*make_processor)(GstCudaFiltersBase* filter, const Setup& setup);
  // Whether the current settings leave every frame as it is.
  bool (*is_identity)(GstCudaFiltersBase* filter);
  // An analyser's processor takes interlaced frames whole, and sees those that pass through too.
  // If its output is not video, they all pass through, and it replaces them in generate_output().
  bool is_analyser;
};

GType filter_base_get_type();

// For a subclass's class_init: both pads, with every format.
void add_video_pads(GstElementClass* klass, const char* other_output = nullptr);

template <typename Enum>
constexpr GEnumValue choice(Enum value, const char* nick, const char* description) {
  return {static_cast<int>(value), description, nick};
}

constexpr auto kLiveProperty =
    static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                             GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE);
// For values that a controller cannot interpolate.
constexpr auto kLiveStepProperty =
    static_cast<GParamFlags>(kLiveProperty & ~GST_PARAM_CONTROLLABLE);
constexpr auto kReadOnlyProperty =
    static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);

}  // namespace cudafilters
