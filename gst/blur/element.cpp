#include "gst/blur/element.h"

#include "gst/base/filter.h"
#include "gst/blur/processor.h"

GST_DEBUG_CATEGORY(cudagaussianblur_debug);
#define GST_CAT_DEFAULT cudagaussianblur_debug

namespace cudafilters::blur {

struct GstCudaGaussianBlur {
  GstCudaFiltersBase parent;
  struct State {
    Settings settings;             // under the object lock
    FrameSettings frame_settings;  // the streaming thread's copy
    MaskWarnings warnings{nullptr};
  } state;
};

struct GstCudaGaussianBlurClass {
  GstCudaFiltersBaseClass parent_class;
};

G_DEFINE_TYPE(GstCudaGaussianBlur, element, filter_base_get_type())

namespace {

GstCudaGaussianBlur::State& state_of(gpointer object) {
  return static_cast<GstCudaGaussianBlur*>(object)->state;
}
Settings& settings_of(gpointer object) { return state_of(object).settings; }
GstBaseTransformClass& base_class() { return *GST_BASE_TRANSFORM_CLASS(element_parent_class); }

bool take_settings(GstCudaFiltersBase* filter) {
  Settings& settings = state_of(filter).frame_settings;
  const Settings next = locked_copy(filter, settings_of(filter));
  if (g_strcmp0(next.mask.roi_type(), settings.mask.roi_type()) != 0)
    state_of(filter).warnings.expect_match();
  settings = next;
  settings.check();
  return settings.is_identity();
}

gboolean start(GstBaseTransform* transform) {
  state_of(transform).frame_settings.first_frame = {};
  state_of(transform).warnings = MaskWarnings(GST_ELEMENT(transform));
  return base_class().start(transform);
}

// Notes the size of the first frame. The processor cannot, since that frame may pass through.
void before_transform(GstBaseTransform* transform, GstBuffer* buffer) {
  base_class().before_transform(transform, buffer);

  Size& first = state_of(transform).frame_settings.first_frame;
  if (first.width > 0) return;
  const Owned<GstCaps> caps(gst_pad_get_current_caps(transform->sinkpad));
  GstVideoInfo info;
  if (caps && gst_video_info_from_caps(&info, caps.get()) != FALSE)
    first = {info.width, info.height};
}

void finalize(GObject* object) {
  std::destroy_at(&state_of(object));
  G_OBJECT_CLASS(element_parent_class)->finalize(object);
}

}  // namespace

static void element_class_init(GstCudaGaussianBlurClass* klass) {
  GST_DEBUG_CATEGORY_INIT(cudagaussianblur_debug, "cudagaussianblur", 0, "Gaussian blur");
  G_OBJECT_CLASS(klass)->finalize = finalize;
  install_properties({G_OBJECT_CLASS(klass), settings_of});
  add_video_pads(GST_ELEMENT_CLASS(klass));
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Gaussian blur", "Filter/Effect/Video",
      "Blurs, sharpens or hides a picture or regions of it, on an NVIDIA GPU or the CPU",
      "The gst-cudafilters authors");

  GstBaseTransformClass* transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->before_transform = before_transform;

  klass->parent_class.take_settings = take_settings;
  klass->parent_class.make_processor = [](GstCudaFiltersBase* filter, const Setup& setup) {
    GstCudaGaussianBlur::State& state = state_of(filter);
    return make_processor(GST_ELEMENT(filter), state.frame_settings, state.warnings, setup);
  };
}

static void element_init(GstCudaGaussianBlur* self) { std::construct_at(&self->state); }

}  // namespace cudafilters::blur
