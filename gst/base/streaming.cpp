// What the base class does with each buffer and event. The methods are in the order in which
// GstBaseTransform calls them. It refuses buffers until caps are set, so `negotiated` exists.
#include "gst/base/filter_state.h"

namespace cudafilters {
namespace {

// Applies controllers.
void before_transform(GstBaseTransform* filter, GstBuffer* buffer) {
  if (filter->segment.format != GST_FORMAT_TIME) return;
  const GstClockTime time =
      gst_segment_to_stream_time(&filter->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(filter), time);
}

// The settings are taken before GstBaseTransform renegotiates, so that caps which depend on them
// change on the same frame as they do.
GstFlowReturn submit_input_buffer(GstBaseTransform* filter, gboolean is_discont, GstBuffer* in) {
  if (take_settings(filter))
    return base_transform_class().submit_input_buffer(filter, is_discont, in);
  gst_buffer_unref(in);
  return GST_FLOW_ERROR;
}

// Decided frame by frame, since GstBaseTransform's own passthrough would renegotiate the pools
// whenever a controlled strength crosses zero.
bool can_pass_through(const FilterState& state, GstBuffer* buffer) {
  const FilterState::Negotiated& negotiated = *state.negotiated;
  if (!negotiated.output_is_video) return true;
  if (!state.settings_are_passthrough || !negotiated.pads_share_memory_type) return false;
  // Upstream's pool could run dry if downstream held more of its buffers than it has reserved.
  if (state.buffers_reserved_upstream < negotiated.buffers_held_downstream) return false;
  const GstVideoInfo& info = negotiated.runner.info();
  return crop_to_apply(buffer, info) == nullptr &&
         (negotiated.downstream_takes_strides || has_default_layout(buffer, info));
}

// GstBaseTransform would activate the pool too, but its error does not say why that failed.
bool activate_pool(GstBaseTransform* filter) {
  bool& is_active = state_of(filter).negotiated->pool_is_active;
  if (is_active) return true;
  const Owned<GstBufferPool> pool(gst_base_transform_get_buffer_pool(filter));
  is_active = pool && gst_buffer_pool_set_active(pool.get(), TRUE) != FALSE;
  return is_active;
}

GstFlowReturn prepare_output_buffer(GstBaseTransform* filter, GstBuffer* in, GstBuffer** out) {
  FilterState& state = state_of(filter);
  state.frame_passes_through = can_pass_through(state, in);
  if (state.frame_passes_through) {
    // An analyser adds metas, so it needs a writable buffer. The copy shares the input's memory.
    const bool needs_copy = class_of(filter).is_analyser && gst_buffer_is_writable(in) == FALSE;
    *out = needs_copy ? gst_buffer_copy(in) : in;
    return GST_FLOW_OK;
  }
  const GstFlowReturn flow = activate_pool(filter)
                                 ? base_transform_class().prepare_output_buffer(filter, in, out)
                                 : GST_FLOW_ERROR;
  if (flow == GST_FLOW_ERROR) {
    state.errors.report(
        Error("Could not allocate an output frame. Free some GPU or host memory, or use smaller "
              "frames."));
  }
  return flow;
}

// The picture keeps its geometry, so every meta is copied, except a crop that has been applied and
// those that refer to the input's memory.
gboolean transform_meta(GstBaseTransform* filter, GstBuffer* /*out*/, GstMeta* meta,
                        GstBuffer* in) {
  const GstVideoCropMeta* crop = crop_to_apply(in, state_of(filter).negotiated->runner.info());
  if (crop != nullptr && meta == &crop->meta) return FALSE;
  const GQuark memory_reference = g_quark_from_static_string(GST_META_TAG_MEMORY_REFERENCE_STR);
  return static_cast<gboolean>(gst_meta_api_type_has_tag(meta->info->api, memory_reference) ==
                               FALSE);
}

GstFlowReturn transform(GstBaseTransform* filter, GstBuffer* in, GstBuffer* out) {
  FilterState& state = state_of(filter);
  Runner& runner = state.negotiated->runner;
  GstFlowReturn flow = GST_FLOW_OK;
  const auto work = [&] {
    try {
      if (!state.frame_passes_through) {
        runner.transform(in, out);
      } else if (class_of(filter).is_analyser) {
        runner.analyse(in, out);
      }
      // Frames in passthrough do not enter a filter's history, which would otherwise have a gap.
      if (state.settings_are_passthrough && !class_of(filter).is_analyser) runner.reset();
    } catch (const Stopped&) {
      flow = GST_FLOW_FLUSHING;
    }
  };
  if (state.errors.guard(work) == FALSE) return GST_FLOW_ERROR;
  state.errors.reset();
  return flow;
}

// A flush or a new stream resets the history. A DISCONT buffer does not, because QoS and leaky
// queues set that flag after every frame that they drop.
gboolean sink_event(GstBaseTransform* filter, GstEvent* event) {
  FilterState& state = state_of(filter);
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_START:
      state.stop = true;
      break;
    case GST_EVENT_FLUSH_STOP:
      state.stop = false;
      state.errors.reset();
      [[fallthrough]];
    case GST_EVENT_STREAM_START:
      if (state.negotiated) state.negotiated->runner.reset();
      break;
    case GST_EVENT_CAPS:
      take_settings_quietly(filter);
      break;
    case GST_EVENT_EOS:
      // If the GPU fails on the last frames, the error must reach the bus before EOS does.
      if (state.negotiated) state.errors.guard([&] { state.negotiated->runner.drain(); });
      break;
    default:
      break;
  }
  return base_transform_class().sink_event(filter, event);
}

}  // namespace

void install_streaming_methods(GstBaseTransformClass* klass) {
  klass->before_transform = before_transform;
  klass->submit_input_buffer = submit_input_buffer;
  klass->prepare_output_buffer = prepare_output_buffer;
  klass->transform_meta = transform_meta;
  klass->transform = transform;
  klass->sink_event = sink_event;
}

}  // namespace cudafilters
