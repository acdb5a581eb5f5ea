#include "gst/hog/element.h"

#include "gst/base/caps.h"
#include "gst/base/filter.h"
#include "gst/base/search_mark.h"
#include "gst/hog/caps.h"
#include "gst/hog/metas.h"
#include "gst/hog/model_file.h"
#include "gst/hog/processor.h"

GST_DEBUG_CATEGORY(cudahog_debug);
#define GST_CAT_DEFAULT cudahog_debug

namespace cudafilters::hog {

struct GstCudaHog {
  GstCudaFiltersBase parent;
  struct State {
    Settings settings;  // under the object lock
    // The streaming thread's copy. Caps queries read its params from other threads, so it and its
    // flag are written under the object lock.
    FrameSettings frame_settings;
    bool has_frame_settings = false;
    bool output_is_descriptors = false;
  } state;
};

struct GstCudaHogClass {
  GstCudaFiltersBaseClass parent_class;
};

G_DEFINE_TYPE(GstCudaHog, element, filter_base_get_type())

namespace {

GstCudaHog::State& state_of(gpointer object) { return static_cast<GstCudaHog*>(object)->state; }
Settings& settings_of(gpointer object) { return state_of(object).settings; }
GstBaseTransformClass& base_class() { return *GST_BASE_TRANSFORM_CLASS(element_parent_class); }

bool take_settings(GstCudaFiltersBase* filter) {
  GstCudaHog::State& state = state_of(filter);
  const FrameSettings& last = state.frame_settings;
  FrameSettings next{locked_copy(filter, state.settings), nullptr};
  if (state.has_frame_settings && next.model_serial == last.model_serial) {
    next.model = last.model;
  } else if (const char* name = g_quark_to_string(next.model_name)) {
    GST_DEBUG_OBJECT(filter, "reading the model %s", name);
    next.model = std::make_shared<Model>(load_model(name));
  }
  if (next.mode == Mode::kCover && !next.model)
    throw Error("mode=cover has no model, so it would cover nothing. Set model=people.");
  if (next.model) next.params = next.model->params;
  // The caps of application/x-hog describe the params.
  if (state.has_frame_settings && next.params != last.params)
    gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(filter));

  const ObjectLock lock(filter);
  state.frame_settings = std::move(next);
  state.has_frame_settings = true;
  return state.frame_settings.view == View::kNone;
}

gboolean start(GstBaseTransform* transform) {
  {
    const ObjectLock lock(transform);
    state_of(transform).has_frame_settings = false;
  }
  return base_class().start(transform);
}

// For application/x-hog, the base class passes the frame through with its descriptor attached, and
// the descriptor then takes the frame's place.
GstFlowReturn generate_output(GstBaseTransform* transform, GstBuffer** out) {
  GstCudaHog::State& state = state_of(transform);
  if (state.output_is_descriptors) state.frame_settings.attach_descriptor = true;
  const GstFlowReturn flow = base_class().generate_output(transform, out);
  if (flow == GST_FLOW_OK && *out != nullptr && state.output_is_descriptors)
    *out = into_descriptor(Owned<GstBuffer>(*out)).release();
  return flow;
}

Owned<GstCaps> descriptor_caps(GstBaseTransform* transform, const GstCaps* video) {
  const ObjectLock lock(transform);
  const GstCudaHog::State& state = state_of(transform);
  return descriptors_from(video, state.has_frame_settings ? &state.frame_settings.params : nullptr);
}

GstCaps* transform_caps(GstBaseTransform* transform, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter) {
  const auto as_video = [&](GstCaps* some) {
    return base_class().transform_caps(transform, direction, some, nullptr);
  };
  GstCaps* video = as_video(caps);
  GstCaps* more = direction == GST_PAD_SINK ? descriptor_caps(transform, video).release()
                                            : as_video(video_for(caps).get());
  return filtered(Owned<GstCaps>(gst_caps_merge(video, more)), filter).release();
}

// Chooses video, unless downstream takes only descriptors.
GstCaps* fixate_caps(GstBaseTransform* transform, GstPadDirection direction, GstCaps* caps,
                     GstCaps* other_caps) {
  Owned<GstCaps> other(other_caps);
  const Owned<GstCaps> any_video(gst_pad_get_pad_template_caps(transform->sinkpad));
  if (gst_caps_can_intersect(other_caps, any_video.get()) != FALSE)
    other.reset(gst_caps_intersect_full(other_caps, any_video.get(), GST_CAPS_INTERSECT_FIRST));
  return base_class().fixate_caps(transform, direction, caps, other.release());
}

gboolean set_caps(GstBaseTransform* transform, GstCaps* in_caps, GstCaps* out_caps) {
  state_of(transform).output_is_descriptors = !is_video(out_caps);
  return base_class().set_caps(transform, in_caps, out_caps);
}

gboolean query(GstBaseTransform* transform, GstPadDirection direction, GstQuery* query) {
  if (direction == GST_PAD_SRC) {
    g_autoptr(GstEvent) end = gst_pad_get_sticky_event(transform->srcpad, GST_EVENT_EOS, 0);
    const ObjectLock lock(transform);
    answer_detector_query(query, {transform, state_of(transform).frame_settings.boxes_label()},
                          end != nullptr);
  }
  return base_class().query(transform, direction, query);
}

void finalize(GObject* object) {
  std::destroy_at(&state_of(object));
  G_OBJECT_CLASS(element_parent_class)->finalize(object);
}

}  // namespace

static void element_class_init(GstCudaHogClass* klass) {
  GST_DEBUG_CATEGORY_INIT(cudahog_debug, "cudahog", 0, "HOG descriptors and detection");
  G_OBJECT_CLASS(klass)->finalize = finalize;
  install_properties({G_OBJECT_CLASS(klass), settings_of});
  add_video_pads(GST_ELEMENT_CLASS(klass), kDescriptorMediaType);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "HOG descriptor and detector", "Filter/Analyzer/Video",
      "Computes histograms of oriented gradients and finds people, on an NVIDIA GPU or the CPU",
      "The gst-cudafilters authors");
  register_metas();

  GstBaseTransformClass* transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->generate_output = generate_output;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->set_caps = set_caps;
  transform_class->query = query;

  klass->parent_class.is_analyser = true;
  klass->parent_class.take_settings = take_settings;
  klass->parent_class.make_processor = [](GstCudaFiltersBase* filter, const Setup& setup) {
    return make_processor(GST_ELEMENT(filter), state_of(filter).frame_settings, setup);
  };
}

static void element_init(GstCudaHog* self) { std::construct_at(&self->state); }

}  // namespace cudafilters::hog
