#include "tools/denoise/photo/still_filter.h"

#include "tools/denoise/photo/formats.h"

namespace cudafilters::denoise::photo {
namespace {

common::FilterSettings settings_for_stills(common::FilterSettings settings) {
  // There are no earlier frames, and the room for them is nearly half of the denoiser's memory.
  const std::string key = "cudabm3d.temporal";
  settings.properties[key] = {key, "false", {}};
  return settings;
}

// The pool is active, or null. The pad must have its caps.
Owned<GstBufferPool> proposed_pool(GstPad* input) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(input));
  if (!caps) return nullptr;
  const Owned<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
  if (gst_pad_query(input, query.get()) == FALSE ||
      gst_query_get_n_allocation_pools(query.get()) == 0)
    return nullptr;
  GstBufferPool* proposed = nullptr;
  gst_query_parse_nth_allocation_pool(query.get(), 0, &proposed, nullptr, nullptr, nullptr);
  Owned<GstBufferPool> pool(proposed);
  return pool && gst_buffer_pool_set_active(proposed, TRUE) != FALSE ? std::move(pool) : nullptr;
}

}  // namespace

StillFilter::StillFilter(const GstVideoInfo& info, const Task& task) : info_(info) {
  filters_.emplace(pipeline_, settings_for_stills(task.options.filters), task.gpu);
  filters_->report_to(task.report);
  input_.reset(gst_element_get_static_pad(filters_->first(), "sink"));
  GstElement* sink =
      pipeline_.add("fakesink", {{"async", "false"}, {"enable-last-sample", "false"}});
  common::link({filters_->last(), sink});
  common::add_probe(sink, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad*, auto* probe) {
    result_.reset(gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(probe)));
    return GST_PAD_PROBE_DROP;
  });
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  read_bus();
  has_warned_ = false;  // those of the start are about the machine
}

Owned<GstBuffer> StillFilter::filter(const Image& image, const Task& task) {
  filters_->report_to(task.report);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  // A new stream resets the elements' history.
  gst_pad_send_event(input_.get(), gst_event_new_stream_start("photograph"));
  gst_pad_send_event(input_.get(),
                     gst_event_new_caps(Owned<GstCaps>(gst_video_info_to_caps(&info_)).get()));
  gst_pad_send_event(input_.get(), gst_event_new_segment(&segment));
  GstBuffer* frame = frame_of(image, task).release();
  frame->pts = 0;
  GstFlowReturn flow = GST_FLOW_OK;
  {
    // A flush makes the elements abandon the frame.
    const std::stop_callback abandon(
        task.stop, [this] { gst_pad_send_event(input_.get(), gst_event_new_flush_start()); });
    flow = gst_pad_chain(input_.get(), frame);
  }
  filters_->report_to(between_pictures_);
  Owned<GstBuffer> result = std::move(result_);
  check_stop(task);
  read_bus();
  if (!result) throw common::Failure(std::string("the filters failed: ") + gst_flow_get_name(flow));
  return result;
}

// A GPU's driver takes several times as long to upload ordinary memory as it takes to copy that to
// pinned memory, and meanwhile holds up the other filters.
Owned<GstBuffer> StillFilter::frame_of(const Image& image, const Task& task) {
  if (task.gpu != nullptr && !pinned_pool_) pinned_pool_ = proposed_pool(input_.get());
  GstBuffer* frame = nullptr;
  if (!pinned_pool_ ||
      gst_buffer_pool_acquire_buffer(pinned_pool_.get(), &frame, nullptr) != GST_FLOW_OK) {
    return Owned<GstBuffer>(gst_buffer_new_wrapped_full(
        GST_MEMORY_FLAG_READONLY, image.frame(), info_.size, 0, info_.size, nullptr, nullptr));
  }
  gst_buffer_fill(frame, 0, image.frame(), info_.size);
  return Owned<GstBuffer>(frame);
}

void StillFilter::read_bus() {
  while (const Owned<GstMessage> message =
             pipeline_.pop(GST_MESSAGE_ERROR | GST_MESSAGE_WARNING, 0)) {
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR)
      throw common::failure_of(message.get());
    has_warned_ = true;
  }
}

}  // namespace cudafilters::denoise::photo
