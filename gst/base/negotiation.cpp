// How the base class agrees on caps and buffer pools with its neighbours.
#include "gst/base/caps.h"
#include "gst/base/filter_state.h"
#include "gst/memory/allocation.h"

namespace cudafilters {
namespace {

GstCaps* transform_caps(GstBaseTransform* filter, GstPadDirection /*direction*/, GstCaps* caps,
                        GstCaps* wanted) {
  const Owned<GstCaps> allowed(gst_pad_get_pad_template_caps(filter->sinkpad));
  return filtered(in_either_memory(caps, allowed.get()), wanted).release();
}

// Prefers the input's memory to the peer's first choice, because that saves a transfer.
GstCaps* fixate_caps(GstBaseTransform* /*filter*/, GstPadDirection /*direction*/, GstCaps* caps,
                     GstCaps* other_caps) {
  Owned<GstCaps> other(other_caps);
  if (gst_caps_can_intersect(caps, other_caps) != FALSE)
    other.reset(gst_caps_intersect(caps, other_caps));
  return gst_caps_fixate(other.release());
}

Runner make_runner(GstBaseTransform* filter, const GstVideoInfo& info, bool has_cuda_memory) {
  FilterState& state = state_of(filter);
  const FilterState::Settings settings = locked_copy(filter, state.settings);
  FilterState::Started started = locked_copy(filter, state.started);
  if (has_cuda_memory && !started.device) {
    started.device = open_device(GST_ELEMENT(filter), settings.device_id);
    set_started(filter, started);
  }
  const Backend backend{
      .kind = started.backend == BackendChoice::kCuda ? Backend::Kind::kCuda : Backend::Kind::kCpu,
      .threads = static_cast<int>(settings.threads),
      .stop = &state.stop};
  const auto fields =
      class_of(filter).is_analyser ? Runner::Fields::kTogether : Runner::Fields::kApart;
  return Runner(info, fields, backend.kind, started.device, [=](Field field) {
    return class_of(filter).make_processor(reinterpret_cast<GstCudaFiltersBase*>(filter),
                                           {info, field, backend});
  });
}

gboolean set_caps(GstBaseTransform* filter, GstCaps* in_caps, GstCaps* out_caps) {
  GstVideoInfo info;
  if (gst_video_info_from_caps(&info, in_caps) == FALSE) return FALSE;
  GST_DEBUG_OBJECT(filter, "%" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, in_caps, out_caps);
  FilterState& state = state_of(filter);
  return state.errors.guard([&] {
    // NOLINTNEXTLINE(modernize-make-unique): make_unique would have to move the Runner
    state.negotiated.reset(new FilterState::Negotiated{
        .runner = make_runner(filter, info, is_cuda_memory(in_caps) || is_cuda_memory(out_caps)),
        .output_is_video = is_video(out_caps),
        .pads_share_memory_type = is_cuda_memory(in_caps) == is_cuda_memory(out_caps)});
  });
}

PoolSource pool_source(GstBaseTransform* filter) {
  const FilterState::Started started = locked_copy(filter, state_of(filter).started);
  return {started.device, started.backend == BackendChoice::kCuda};
}

gboolean propose_allocation(GstBaseTransform* filter, GstQuery* /*decide_query*/, GstQuery* query) {
  FilterState& state = state_of(filter);
  take_settings_quietly(filter);
  // In passthrough, the buffers that downstream holds come from upstream's pool.
  const bool passes_through = state.settings_are_passthrough && state.negotiated &&
                              state.negotiated->pads_share_memory_type;
  state.buffers_reserved_upstream = passes_through ? state.negotiated->buffers_held_downstream : 0;
  const Owned<GstBufferPool> output_pool(gst_base_transform_get_buffer_pool(filter));
  return state.errors.guard([&] {
    propose_pool(query, pool_source(filter), output_pool.get(), state.buffers_reserved_upstream);
  });
}

gboolean decide_allocation(GstBaseTransform* filter, GstQuery* query) {
  FilterState& state = state_of(filter);
  if (!state.negotiated) return FALSE;
  FilterState::Negotiated& negotiated = *state.negotiated;
  negotiated.buffers_held_downstream = 0;
  negotiated.pool_is_active = false;
  if (!negotiated.output_is_video) return TRUE;
  negotiated.downstream_takes_strides =
      gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr) != FALSE;
  return state.errors.guard(
      [&] { negotiated.buffers_held_downstream = decide_pool(query, pool_source(filter)); });
}

}  // namespace

void install_negotiation_methods(GstBaseTransformClass* klass) {
  klass->transform_caps = transform_caps;
  klass->fixate_caps = fixate_caps;
  klass->set_caps = set_caps;
  klass->propose_allocation = propose_allocation;
  klass->decide_allocation = decide_allocation;
}

}  // namespace cudafilters
