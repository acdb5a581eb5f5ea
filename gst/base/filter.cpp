#include "gst/base/filter.h"

#include "gst/base/caps.h"
#include "gst/base/errors.h"
#include "gst/memory/allocation.h"

GST_DEBUG_CATEGORY_STATIC(filter_debug);
#define GST_CAT_DEFAULT filter_debug

namespace cudafilters {
namespace {

enum BackendChoice { kAuto, kCuda, kCpu };

struct Settings {
  BackendChoice backend = kAuto;
  int device_id = -1;
  guint threads = 0;
};

// What exists only between start() and stop().
struct Started {
  BackendChoice backend = kAuto;
  std::shared_ptr<Device> device;  // the CPU back end opens it only for CUDAMemory
};

}  // namespace

struct GstCudaFiltersBase::Private {
  explicit Private(GstElement* element) : errors(element) {}

  // Both are under the object lock.
  Settings settings;
  Started started;

  // Makes a slow kernel give up its frame, so that a flush or a shutdown need not wait for it.
  std::atomic<bool> stop = false;
  Errors errors;

  // These belong to the streaming thread.
  std::unique_ptr<Runner> runner;
  bool makes_video = true;
  bool is_passthrough = false;  // by the settings last taken
  bool is_passing = false;      // the current frame
  bool same_memory = false;
  bool pool_is_started = false;
  bool downstream_takes_strides = false;
  guint held_downstream = 0;  // buffers
  guint reserved_upstream = 0;
};

G_DEFINE_ABSTRACT_TYPE(GstCudaFiltersBase, filter_base, GST_TYPE_BASE_TRANSFORM)

namespace {

GstCudaFiltersBase* as_filter(gpointer object) { return static_cast<GstCudaFiltersBase*>(object); }
GstCudaFiltersBase::Private& state(gpointer object) { return *as_filter(object)->state; }
GstBaseTransformClass& base_transform() {
  return *GST_BASE_TRANSFORM_CLASS(filter_base_parent_class);
}

const GstCudaFiltersBaseClass& subclass(gpointer object) {
  return *reinterpret_cast<GstCudaFiltersBaseClass*>(G_OBJECT_GET_CLASS(object));
}

Settings settings(gpointer object) {
  const ObjectLock lock(object);
  return state(object).settings;
}

Started started(gpointer object) {
  const ObjectLock lock(object);
  return state(object).started;
}

void set_started(gpointer object, Started now) {
  {
    const ObjectLock lock(object);
    std::swap(state(object).started, now);
  }
  if (now.backend != started(object).backend) g_object_notify(G_OBJECT(object), "active-backend");
}

template <typename Work>
gboolean guarded(GstBaseTransform* transform, const Work& work) {
  return state(transform).errors.guard(work);
}

// Returns the mistake in them, if there is one. Negotiation leaves it for the next frame to report.
std::string take_settings(GstBaseTransform* transform) try {
  state(transform).is_passthrough = subclass(transform).take_settings(as_filter(transform));
  return {};
} catch (const std::exception& error) {
  return error.what();
}

bool take_settings_or_report(GstBaseTransform* transform) {
  const std::string mistake = take_settings(transform);
  if (!mistake.empty()) state(transform).errors.report_mistake(mistake.c_str());
  return mistake.empty();
}

Started choose_backend(GstElement* element, const Settings& wanted) {
  if (wanted.backend == kCpu) return {kCpu, nullptr};
  try {
    const std::shared_ptr<Device> device = open_device(element, wanted.device_id);
    const Device::Scope scope(device.get());
    require_cuda_kernels();
    return {kCuda, device};
  } catch (const Error& error) {
    // To name a GPU is to ask for it.
    if (wanted.backend == kCuda || wanted.device_id >= 0) throw;
    GST_ELEMENT_WARNING(element, RESOURCE, NOT_FOUND,
                        ("Running on the CPU, which is much slower. %s", error.what()), (nullptr));
    return {kCpu, nullptr};
  }
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state(element).stop = true;
  return GST_ELEMENT_CLASS(filter_base_parent_class)->change_state(element, transition);
}

gboolean start(GstBaseTransform* transform) {
  state(transform).stop = false;
  state(transform).errors.recover();
  if (!take_settings_or_report(transform)) return FALSE;
  return guarded(transform, [&] {
    set_started(transform, choose_backend(GST_ELEMENT(transform), settings(transform)));
  });
}

gboolean stop(GstBaseTransform* transform) {
  state(transform).runner.reset();
  set_started(transform, {});
  return TRUE;
}

void set_context(GstElement* element, GstContext* context) {
  offer_context(element, context);
  GST_ELEMENT_CLASS(filter_base_parent_class)->set_context(element, context);
}

gboolean post_message(GstElement* element, GstMessage* message) {
  if (is_false_alarm(message, GST_BASE_TRANSFORM_SRC_PAD(element))) {
    gst_message_unref(message);
    return TRUE;
  }
  return GST_ELEMENT_CLASS(filter_base_parent_class)->post_message(element, message);
}

gboolean query(GstBaseTransform* transform, GstPadDirection direction, GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT) {
    const std::shared_ptr<Device> device = started(transform).device;
    if (device && device->answer_context_query(GST_ELEMENT(transform), query)) return TRUE;
  }
  return base_transform().query(transform, direction, query);
}

GstCaps* transform_caps(GstBaseTransform* transform, GstPadDirection /*direction*/, GstCaps* caps,
                        GstCaps* filter) {
  const Owned<GstCaps> allowed(gst_pad_get_pad_template_caps(transform->sinkpad));
  Owned<GstCaps> other = in_either_memory(caps, allowed.get());
  return filter != nullptr ? gst_caps_intersect_full(filter, other.get(), GST_CAPS_INTERSECT_FIRST)
                           : other.release();
}

// Staying in the same memory saves a transfer, whatever the peer likes best.
GstCaps* fixate_caps(GstBaseTransform* /*transform*/, GstPadDirection /*direction*/, GstCaps* caps,
                     GstCaps* other_caps) {
  Owned<GstCaps> other(other_caps);
  if (gst_caps_can_intersect(caps, other_caps) != FALSE)
    other.reset(gst_caps_intersect(caps, other_caps));
  return gst_caps_fixate(other.release());
}

gboolean set_caps(GstBaseTransform* transform, GstCaps* in_caps, GstCaps* out_caps) {
  GstVideoInfo info;
  if (gst_video_info_from_caps(&info, in_caps) == FALSE) return FALSE;
  GST_DEBUG_OBJECT(transform, "%" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, in_caps, out_caps);
  return guarded(transform, [&] {
    const Settings wanted = settings(transform);
    Started now = started(transform);
    if (!now.device && (is_cuda_memory(in_caps) || is_cuda_memory(out_caps))) {
      now.device = open_device(GST_ELEMENT(transform), wanted.device_id);
      set_started(transform, now);
    }
    const Backend backend{now.backend == kCuda ? Backend::Kind::kCuda : Backend::Kind::kCpu,
                          static_cast<int>(wanted.threads), nullptr, &state(transform).stop};
    state(transform).same_memory = is_cuda_memory(in_caps) == is_cuda_memory(out_caps);
    state(transform).makes_video = is_video(out_caps);
    const auto fields =
        subclass(transform).is_analyser ? Runner::Fields::kTogether : Runner::Fields::kApart;
    state(transform).runner =
        std::make_unique<Runner>(info, fields, backend.kind, now.device, [=](Field field) {
          return subclass(transform).make_processor(as_filter(transform), {info, field, backend});
        });
  });
}

PoolSource pool_source(GstBaseTransform* transform) {
  const Started now = started(transform);
  return {now.device, now.backend == kCuda};
}

gboolean propose_allocation(GstBaseTransform* transform, GstQuery* /*decide_query*/,
                            GstQuery* query) {
  auto& self = state(transform);
  take_settings(transform);
  self.reserved_upstream = self.is_passthrough && self.same_memory ? self.held_downstream : 0;
  const Owned<GstBufferPool> output_pool(gst_base_transform_get_buffer_pool(transform));
  return guarded(transform, [&] {
    propose_pool(query, pool_source(transform), output_pool.get(), self.reserved_upstream);
  });
}

gboolean decide_allocation(GstBaseTransform* transform, GstQuery* query) {
  state(transform).held_downstream = 0;
  state(transform).pool_is_started = false;
  if (!state(transform).makes_video) return TRUE;
  state(transform).downstream_takes_strides =
      gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr) != FALSE;
  return guarded(transform, [&] {
    state(transform).held_downstream = decide_pool(query, pool_source(transform));
  });
}

void before_transform(GstBaseTransform* transform, GstBuffer* buffer) {
  if (transform->segment.format != GST_FORMAT_TIME) return;
  const GstClockTime time =
      gst_segment_to_stream_time(&transform->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(transform), time);
}

// This comes before renegotiation, so that caps which show the settings change on the same frame.
GstFlowReturn submit_input_buffer(GstBaseTransform* transform, gboolean is_discont, GstBuffer* in) {
  if (take_settings_or_report(transform))
    return base_transform().submit_input_buffer(transform, is_discont, in);
  gst_buffer_unref(in);
  return GST_FLOW_ERROR;
}

// Decided frame by frame, since GstBaseTransform's own passthrough would renegotiate the pools
// whenever a controlled strength crosses zero.
bool can_pass_through(GstBaseTransform* transform, GstBuffer* buffer) {
  const auto& self = state(transform);
  if (!self.makes_video) return true;
  if (!self.runner || !self.is_passthrough || !self.same_memory) return false;
  // Upstream's pool could run dry if downstream held more of it than upstream has been told.
  if (self.reserved_upstream < self.held_downstream) return false;
  const GstVideoInfo& info = self.runner->info();
  return crop_to_apply(buffer, info) == nullptr &&
         (self.downstream_takes_strides || has_default_layout(buffer, info));
}

// GstBaseTransform would do this too, but with an error that does not say why it fails.
bool start_pool(GstBaseTransform* transform) {
  bool& is_started = state(transform).pool_is_started;
  if (is_started) return true;
  const Owned<GstBufferPool> pool(gst_base_transform_get_buffer_pool(transform));
  is_started = pool && gst_buffer_pool_set_active(pool.get(), TRUE) != FALSE;
  return is_started;
}

GstFlowReturn prepare_output_buffer(GstBaseTransform* transform, GstBuffer* in, GstBuffer** out) {
  state(transform).is_passing = can_pass_through(transform, in);
  if (state(transform).is_passing) {
    // The copy shares the memory, and can take metas.
    const bool needs_copy = subclass(transform).is_analyser && gst_buffer_is_writable(in) == FALSE;
    *out = needs_copy ? gst_buffer_copy(in) : in;
    return GST_FLOW_OK;
  }
  const GstFlowReturn flow = start_pool(transform)
                                 ? base_transform().prepare_output_buffer(transform, in, out)
                                 : GST_FLOW_ERROR;
  if (flow == GST_FLOW_ERROR) {
    state(transform).errors.report(
        Error("Could not allocate an output frame. Free some GPU or host memory, or use smaller "
              "frames."));
  }
  return flow;
}

// The picture keeps its geometry, so every meta holds but those about the input's memory.
gboolean transform_meta(GstBaseTransform* transform, GstBuffer* /*out*/, GstMeta* meta,
                        GstBuffer* in) {
  const GstVideoCropMeta* crop = crop_to_apply(in, state(transform).runner->info());
  const GQuark memory_reference = g_quark_from_static_string(GST_META_TAG_MEMORY_REFERENCE_STR);
  return static_cast<gboolean>((crop == nullptr || meta != &crop->meta) &&
                               gst_meta_api_type_has_tag(meta->info->api, memory_reference) ==
                                   FALSE);
}

GstFlowReturn transform_frame(GstBaseTransform* transform, GstBuffer* in, GstBuffer* out) {
  auto& self = state(transform);
  GstFlowReturn flow = GST_FLOW_OK;
  const auto work = [&] {
    try {
      if (!self.is_passing) {
        self.runner->run(in, out);
      } else if (subclass(transform).is_analyser) {
        self.runner->inspect(in, out);
      }
      if (self.is_passthrough) self.runner->reset();
    } catch (const Stopped&) {
      flow = GST_FLOW_FLUSHING;
    }
  };
  if (guarded(transform, work) == FALSE) return GST_FLOW_ERROR;
  self.errors.recover();
  return flow;
}

gboolean sink_event(GstBaseTransform* transform, GstEvent* event) {
  auto& self = state(transform);
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_START:
      self.stop = true;
      break;
    case GST_EVENT_FLUSH_STOP:
      self.stop = false;
      self.errors.recover();
      [[fallthrough]];
    // DISCONT is no reason to forget: QoS and leaky queues set it for every frame that they drop.
    case GST_EVENT_STREAM_START:
      if (self.runner) self.runner->reset();
      break;
    case GST_EVENT_CAPS:
      take_settings(transform);
      break;
    // A failure in the last frames must be on the bus before the end is.
    case GST_EVENT_EOS:
      if (self.runner) guarded(transform, [&] { self.runner->drain(); });
      break;
    default:
      break;
  }
  return base_transform().sink_event(transform, event);
}

constexpr GEnumValue kBackends[] = {
    choice(kAuto, "auto", "CUDA if there is a GPU, or else the CPU with a warning"),
    choice(kCuda, "cuda", "CUDA"),
    choice(kCpu, "cpu", "The CPU"),
    {}};

void install_properties(GObjectClass* klass) {
  const PropertiesIn<Settings> wanted(
      klass, [](gpointer self) -> auto& { return state(self).settings; });
  const PropertiesIn<Started> running(
      klass, [](gpointer self) -> auto& { return state(self).started; });
  const GType backends = g_enum_register_static("GstCudaFiltersBackend", kBackends);
  wanted.add({"backend", "Back end", "Where to compute", kStartProperty}, &Settings::backend,
             backends);
  running.add({"active-backend", "Active back end", "What is running; auto while stopped",
               kReadOnlyProperty},
              &Started::backend, backends);
  wanted.add({"cuda-device-id", "CUDA device ID",
              "The GPU to use; -1 takes the pipeline's, or the first", kStartProperty},
             &Settings::device_id, -1, G_MAXINT);
  wanted.add({"n-threads", "Threads", "Most threads for the CPU back end; 0 is every core",
              kStartProperty},
             &Settings::threads, 0, G_MAXINT);
}

}  // namespace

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
  GST_DEBUG_CATEGORY_INIT(filter_debug, "cudafilters", 0, "What the cudafilters elements share");

  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = [](GObject* object) {
    delete as_filter(object)->state;
    G_OBJECT_CLASS(filter_base_parent_class)->finalize(object);
  };
  install_properties(object_class);

  GST_ELEMENT_CLASS(klass)->set_context = set_context;
  GST_ELEMENT_CLASS(klass)->post_message = post_message;
  GST_ELEMENT_CLASS(klass)->change_state = change_state;

  GstBaseTransformClass* transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->query = query;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->set_caps = set_caps;
  transform_class->propose_allocation = propose_allocation;
  transform_class->decide_allocation = decide_allocation;
  transform_class->before_transform = before_transform;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->prepare_output_buffer = prepare_output_buffer;
  transform_class->transform_meta = transform_meta;
  transform_class->transform = transform_frame;
  transform_class->sink_event = sink_event;
}

static void filter_base_init(GstCudaFiltersBase* self) {
  self->state = new GstCudaFiltersBase::Private(GST_ELEMENT(self));
  gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(self), TRUE);
}

}  // namespace cudafilters
