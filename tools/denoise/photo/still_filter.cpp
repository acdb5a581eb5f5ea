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
  // A new stream resets the elements' history.
  gst_pad_send_event(input_.get(), gst_event_new_stream_start("photograph"));
  // Even the same caps would make each element allocate its buffers again.
  if (gst_pad_has_current_caps(input_.get()) == FALSE) {
    gst_pad_send_event(input_.get(),
                       gst_event_new_caps(Owned<GstCaps>(gst_video_info_to_caps(&info_)).get()));
  }
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_send_event(input_.get(), gst_event_new_segment(&segment));
  GstBuffer* frame = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, image.frame(),
                                                 info_.size, 0, info_.size, nullptr, nullptr);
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

void StillFilter::read_bus() {
  while (const Owned<GstMessage> message =
             pipeline_.pop(GST_MESSAGE_ERROR | GST_MESSAGE_WARNING, 0)) {
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR)
      throw common::failure_of(message.get());
    has_warned_ = true;
  }
}

}  // namespace cudafilters::denoise::photo
