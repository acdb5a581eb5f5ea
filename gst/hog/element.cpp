#include "gst/hog/element.h"

#include "gst/caps.h"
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

HogSettings settings(gpointer object) {
  const ObjectLock lock(object);
  return as_hog(object).settings;
}

// Returns what keeps the model from being used, if anything does.
std::string update_plan(GstBaseTransform* transform) try {
  GstCudaHog& self = as_hog(transform);
  HogPlan plan;
  static_cast<HogSettings&>(plan) = settings(transform);
  const char* name = g_quark_to_string(plan.model_name);
  if (self.has_plan && plan.model_serial == self.plan.model_serial) {
    plan.model = self.plan.model;
  } else if (name != nullptr) {
    GST_DEBUG_OBJECT(transform, "reading the model %s", name);
    plan.model = std::make_shared<hog::Model>(load_model(name));
  }
  if (plan.model) plan.params = plan.model->params;
  if (self.has_plan && plan.params != self.plan.params)
    gst_base_transform_reconfigure_src(transform);
  const ObjectLock lock(transform);
  self.plan = std::move(plan);
  self.has_plan = true;
  return {};
} catch (const std::exception& error) {
  return error.what();
}

bool update_plan_or_report(GstBaseTransform* transform) {
  const std::string mistake = update_plan(transform);
  if (!mistake.empty())
    GST_ELEMENT_ERROR(transform, RESOURCE, SETTINGS, ("%s", mistake.c_str()), (nullptr));
  return mistake.empty();
}

gboolean start(GstBaseTransform* transform) {
  {
    const ObjectLock lock(transform);
    as_hog(transform).has_plan = false;
  }
  return static_cast<gboolean>(update_plan_or_report(transform) &&
                               base_class().start(transform) != FALSE);
}

// New caps must show the settings of the moment. The next frame reports mistakes.
gboolean sink_event(GstBaseTransform* transform, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) update_plan(transform);
  return base_class().sink_event(transform, event);
}

// This comes before renegotiation, so that caps and descriptors change on the same frame.
GstFlowReturn submit_input_buffer(GstBaseTransform* transform, gboolean is_discont, GstBuffer* in) {
  if (update_plan_or_report(transform))
    return base_class().submit_input_buffer(transform, is_discont, in);
  gst_buffer_unref(in);
  return GST_FLOW_ERROR;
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

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* spec) {
  const ObjectLock lock(object);
  if (!as_hog(object).settings.set(id, value)) G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* spec) {
  if (!settings(object).get(id, value)) G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
}

}  // namespace

static void hog_element_class_init(GstCudaHogClass* klass) {
  GST_DEBUG_CATEGORY_INIT(hog_debug, "cudahog", 0, "HOG descriptors and detection");
  register_hog_meta();
  G_OBJECT_CLASS(klass)->set_property = set_property;
  G_OBJECT_CLASS(klass)->get_property = get_property;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    std::destroy_at(&as_hog(object).plan);
    G_OBJECT_CLASS(hog_element_parent_class)->finalize(object);
  };
  install_hog_properties(G_OBJECT_CLASS(klass));
  add_video_pads(GST_ELEMENT_CLASS(klass), kDescriptorMediaType);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "HOG descriptor and detector", "Filter/Analyzer/Video",
      "Computes histograms of oriented gradients and finds people, on an NVIDIA GPU or the CPU",
      "The gst-cudafilters authors");

  GstBaseTransformClass* transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->sink_event = sink_event;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->generate_output = generate_output;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->set_caps = set_caps;

  klass->parent_class.is_analyser = true;
  klass->parent_class.make_processor = [](GstCudaFiltersBase* filter, const Setup& setup) {
    return make_hog_processor(GST_ELEMENT(filter), as_hog(filter).plan, setup);
  };
  klass->parent_class.is_identity = [](GstCudaFiltersBase* filter) {
    return settings(filter).view == HogView::kNone;
  };
}

static void hog_element_init(GstCudaHog* self) {
  std::construct_at(&self->settings);
  std::construct_at(&self->plan);
}

}  // namespace cudafilters
