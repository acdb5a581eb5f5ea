// The base class's type, properties and state changes, and its choice of back end.
#include "gst/base/filter.h"

#include "gst/base/caps.h"
#include "gst/base/filter_state.h"
#include "gst/base/properties.h"

GST_DEBUG_CATEGORY(cudafilters_debug);

namespace cudafilters {

G_DEFINE_ABSTRACT_TYPE(GstCudaFiltersBase, filter_base, GST_TYPE_BASE_TRANSFORM)

namespace {

using Settings = FilterState::Settings;
using Started = FilterState::Started;

GstElementClass& element_class() { return *GST_ELEMENT_CLASS(filter_base_parent_class); }

// Returns what is wrong with the settings, or nothing if they are valid.
std::string try_take_settings(GstBaseTransform* filter) try {
  state_of(filter).settings_are_passthrough =
      class_of(filter).take_settings(reinterpret_cast<GstCudaFiltersBase*>(filter));
  return {};
} catch (const std::exception& error) {
  return error.what();
}

Started choose_backend(GstElement* element, const Settings& settings) {
  if (settings.backend == BackendChoice::kCpu) return {BackendChoice::kCpu, nullptr};
  try {
    const std::shared_ptr<Device> device = open_device(element, settings.device_id);
    const Device::Scope scope(device.get());
    require_cuda_kernels();
    return {BackendChoice::kCuda, device};
  } catch (const Error& error) {
    // A user who sets cuda-device-id wants that GPU, so there is no fallback even with auto.
    if (settings.backend == BackendChoice::kCuda || settings.device_id >= 0) throw;
    GST_ELEMENT_WARNING(element, RESOURCE, NOT_FOUND,
                        ("Running on the CPU, which is much slower. %s", error.what()), (nullptr));
    return {BackendChoice::kCpu, nullptr};
  }
}

gboolean start(GstBaseTransform* filter) {
  FilterState& state = state_of(filter);
  state.stop = false;
  state.errors.reset();
  if (!take_settings(filter)) return FALSE;
  return state.errors.guard([&] {
    set_started(filter, choose_backend(GST_ELEMENT(filter), locked_copy(filter, state.settings)));
  });
}

gboolean stop(GstBaseTransform* filter) {
  state_of(filter).negotiated.reset();
  set_started(filter, {});
  return TRUE;
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state_of(element).stop = true;
  return element_class().change_state(element, transition);
}

void set_context(GstElement* element, GstContext* context) {
  offer_context(element, context);
  element_class().set_context(element, context);
}

gboolean query(GstBaseTransform* filter, GstPadDirection direction, GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT) {
    const std::shared_ptr<Device> device = locked_copy(filter, state_of(filter).started).device;
    if (device && device->answer_context_query(GST_ELEMENT(filter), query)) return TRUE;
  }
  return base_transform_class().query(filter, direction, query);
}

gboolean post_message(GstElement* element, GstMessage* message) {
  if (is_spurious_negotiation_warning(message, GST_BASE_TRANSFORM_SRC_PAD(element))) {
    gst_message_unref(message);
    return TRUE;
  }
  return element_class().post_message(element, message);
}

void finalize(GObject* object) {
  delete &state_of(object);
  G_OBJECT_CLASS(filter_base_parent_class)->finalize(object);
}

constexpr GEnumValue kBackends[] = {
    choice(BackendChoice::kAuto, "auto", "CUDA if there is a GPU, or else the CPU with a warning"),
    choice(BackendChoice::kCuda, "cuda", "CUDA"),
    choice(BackendChoice::kCpu, "cpu", "The CPU"),
    {}};

void install_properties(GObjectClass* klass) {
  const PropertyTable<Settings> settings(
      klass, [](gpointer self) -> auto& { return state_of(self).settings; });
  const PropertyTable<Started> started(
      klass, [](gpointer self) -> auto& { return state_of(self).started; });
  const GType backends = g_enum_register_static("GstCudaFiltersBackend", kBackends);
  settings.add({"backend", "Back end", "Where to compute", kStartProperty}, &Settings::backend,
               backends);
  started.add({"active-backend", "Active back end", "What is running; auto while stopped",
               kReadOnlyProperty},
              &Started::backend, backends);
  settings.add({"cuda-device-id", "CUDA device ID",
                "The GPU to use; -1 takes the pipeline's, or the first", kStartProperty},
               &Settings::device_id, -1, G_MAXINT);
  settings.add({"n-threads", "Threads", "Most threads for the CPU back end; 0 is every core",
                kStartProperty},
               &Settings::threads, 0, G_MAXINT);
}

}  // namespace

GstBaseTransformClass& base_transform_class() {
  return *GST_BASE_TRANSFORM_CLASS(filter_base_parent_class);
}

void set_started(GstBaseTransform* filter, Started started) {
  const BackendChoice backend = started.backend;
  {
    // A swap, so that the old device is closed after the lock is released.
    const ObjectLock lock(filter);
    std::swap(state_of(filter).started, started);
  }
  if (started.backend != backend) g_object_notify(G_OBJECT(filter), "active-backend");
}

bool take_settings(GstBaseTransform* filter) {
  const std::string error = try_take_settings(filter);
  if (!error.empty()) state_of(filter).errors.report_invalid_settings(error.c_str());
  return error.empty();
}

void take_settings_quietly(GstBaseTransform* filter) { try_take_settings(filter); }

void add_video_pads(GstElementClass* klass, const char* other_output) {
  Owned<GstCaps> caps = template_caps();
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps.get()));
  if (other_output != nullptr)
    caps.reset(gst_caps_merge(caps.release(), gst_caps_from_string(other_output)));
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps.get()));
}

static void filter_base_class_init(GstCudaFiltersBaseClass* klass) {
  GST_DEBUG_CATEGORY_INIT(cudafilters_debug, "cudafilters", 0,
                          "What the cudafilters elements share");

  G_OBJECT_CLASS(klass)->finalize = finalize;
  install_properties(G_OBJECT_CLASS(klass));

  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  GST_ELEMENT_CLASS(klass)->set_context = set_context;
  GST_ELEMENT_CLASS(klass)->post_message = post_message;

  GstBaseTransformClass* transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->query = query;
  install_negotiation_methods(transform_class);
  install_streaming_methods(transform_class);
}

static void filter_base_init(GstCudaFiltersBase* self) {
  self->state = new FilterState(GST_ELEMENT(self));
  gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(self), TRUE);
}

}  // namespace cudafilters
