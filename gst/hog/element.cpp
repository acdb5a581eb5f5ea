#include "gst/hog/element.h"

#include "gst/base/caps.h"
#include "gst/hog/caps.h"
#include "gst/hog/metas.h"
#include "gst/hog/model_file.h"
#include "gst/hog/processor.h"

GST_DEBUG_CATEGORY_STATIC(hog_debug);
#define GST_CAT_DEFAULT hog_debug

namespace cudafilters {

struct GstCudaHog {
  GstCudaFiltersBase parent;
  HogSettings settings;  // under the object lock
  // The streaming thread's. It writes the plan under the object lock, for caps queries to read.
  HogPlan plan;
  bool has_plan;
  bool makes_descriptors;
};

struct GstCudaHogClass {
  GstCudaFiltersBaseClass parent_class;
};

G_DEFINE_TYPE(GstCudaHog, hog_element, filter_base_get_type())

namespace {

GstCudaHog& as_hog(gpointer object) { return *static_cast<GstCudaHog*>(object); }
GstBaseTransformClass& base_class() { return *GST_BASE_TRANSFORM_CLASS(hog_element_parent_class); }

HogSettings& settings_of(gpointer object) { return as_hog(object).settings; }

bool take_settings(GstCudaFiltersBase* filter) {
  GstCudaHog& self = as_hog(filter);
  HogPlan plan;
  {
    const ObjectLock lock(filter);
    static_cast<HogSettings&>(plan) = self.settings;
  }
  const char* name = g_quark_to_string(plan.model_name);
  if (self.has_plan && plan.model_serial == self.plan.model_serial) {
    plan.model = self.plan.model;
  } else if (name != nullptr) {
    GST_DEBUG_OBJECT(filter, "reading the model %s", name);
    plan.model = std::make_shared<hog::Model>(load_model(name));
  }
  if (plan.model) plan.params = plan.model->params;
  if (self.has_plan && plan.params != self.plan.params)
    gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(filter));
  const ObjectLock lock(filter);
  self.plan = std::move(plan);
  self.has_plan = true;
  return self.plan.view == HogView::kNone;
}

gboolean start(GstBaseTransform* transform) {
  {
    const ObjectLock lock(transform);
    as_hog(transform).has_plan = false;
  }
  return base_class().start(transform);
}

// Whatever the output, the base class gives a frame with its descriptor attached.
GstFlowReturn generate_output(GstBaseTransform* transform, GstBuffer** out) {
  GstCudaHog& self = as_hog(transform);
  if (self.makes_descriptors) self.plan.attach_descriptor = true;
  const GstFlowReturn flow = base_class().generate_output(transform, out);
  if (flow == GST_FLOW_OK && *out != nullptr && self.makes_descriptors)
    *out = into_descriptor(Owned<GstBuffer>(*out)).release();
  return flow;
}

Owned<GstCaps> descriptor_caps(GstBaseTransform* transform, const GstCaps* video) {
  const ObjectLock lock(transform);
  const GstCudaHog& self = as_hog(transform);
  return descriptors_from(video, self.has_plan ? &self.plan.params : nullptr);
}

GstCaps* transform_caps(GstBaseTransform* transform, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter) {
  const auto as_video = [&](GstCaps* some) {
    return base_class().transform_caps(transform, direction, some, nullptr);
  };
  GstCaps* video = as_video(caps);
  GstCaps* more = direction == GST_PAD_SINK ? descriptor_caps(transform, video).release()
                                            : as_video(video_for(caps).get());
  Owned<GstCaps> other(gst_caps_merge(video, more));
  return filter != nullptr ? gst_caps_intersect_full(filter, other.get(), GST_CAPS_INTERSECT_FIRST)
                           : other.release();
}

// Video, unless downstream takes only descriptors.
GstCaps* fixate_caps(GstBaseTransform* transform, GstPadDirection direction, GstCaps* caps,
                     GstCaps* other_caps) {
  Owned<GstCaps> other(other_caps);
  const Owned<GstCaps> any_video(gst_pad_get_pad_template_caps(transform->sinkpad));
  if (gst_caps_can_intersect(other_caps, any_video.get()) != FALSE)
    other.reset(gst_caps_intersect_full(other_caps, any_video.get(), GST_CAPS_INTERSECT_FIRST));
  return base_class().fixate_caps(transform, direction, caps, other.release());
}

gboolean set_caps(GstBaseTransform* transform, GstCaps* in_caps, GstCaps* out_caps) {
  as_hog(transform).makes_descriptors = !is_video(out_caps);
  return base_class().set_caps(transform, in_caps, out_caps);
}

}  // namespace

static void hog_element_class_init(GstCudaHogClass* klass) {
  GST_DEBUG_CATEGORY_INIT(hog_debug, "cudahog", 0, "HOG descriptors and detection");
  register_hog_meta();
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    std::destroy_at(&as_hog(object).plan);
    G_OBJECT_CLASS(hog_element_parent_class)->finalize(object);
  };
  install_hog_properties({G_OBJECT_CLASS(klass), settings_of});
  add_video_pads(GST_ELEMENT_CLASS(klass), kDescriptorMediaType);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "HOG descriptor and detector", "Filter/Analyzer/Video",
      "Computes histograms of oriented gradients and finds people, on an NVIDIA GPU or the CPU",
      "The gst-cudafilters authors");

  GstBaseTransformClass* transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->generate_output = generate_output;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->set_caps = set_caps;

  klass->parent_class.is_analyser = true;
  klass->parent_class.make_processor = [](GstCudaFiltersBase* filter, const Setup& setup) {
    return make_hog_processor(GST_ELEMENT(filter), as_hog(filter).plan, setup);
  };
  klass->parent_class.take_settings = take_settings;
}

static void hog_element_init(GstCudaHog* self) {
  std::construct_at(&self->settings);
  std::construct_at(&self->plan);
}

}  // namespace cudafilters
