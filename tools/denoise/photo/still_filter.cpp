#include "tools/denoise/photo/still_filter.h"

#include <cstring>

#include "tools/denoise/photo/formats.h"

namespace cudafilters::denoise::photo {
namespace {

common::FilterSettings settings_for_stills(common::FilterSettings settings) {
  // There are no earlier frames, and the room for them is nearly half of the denoiser's memory.
  const std::string key = "cudabm3d.temporal";
  settings.properties[key] = {key, "false", {}};
  return settings;
}

void copy_frame(GstBuffer* buffer, const Image& image) {
  GstVideoFrame frame;
  if (gst_video_frame_map(&frame, &image.info(), buffer, GST_MAP_READ) == FALSE)
    throw common::Failure("the filtered picture cannot be read");
  // Elements with nothing to do pass the image itself through.
  const int planes = frame.data[0] == image.frame() ? 0 : image.is_planar() ? 3 : 1;
  for (int plane = 0; plane < planes; plane++) {
    const size_t size = static_cast<size_t>(GST_VIDEO_FRAME_COMP_WIDTH(&frame, plane)) *
                        GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, plane);
    const auto* from = static_cast<const uint8_t*>(frame.data[plane]);
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT(&frame, plane); y++) {
      std::memcpy(image.row(y, plane), from, size);
      from += frame.info.stride[plane];
    }
  }
  gst_video_frame_unmap(&frame);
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

void StillFilter::filter(const Image& image, const Task& task) {
  filters_->report_to(task.report);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  // A new stream resets the elements' history.
  gst_pad_send_event(input_.get(), gst_event_new_stream_start("photograph"));
  gst_pad_send_event(input_.get(),
                     gst_event_new_caps(Owned<GstCaps>(gst_video_info_to_caps(&info_)).get()));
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
  const Owned<GstBuffer> result = std::move(result_);
  check_stop(task);
  read_bus();
  if (!result) throw common::Failure(std::string("the filters failed: ") + gst_flow_get_name(flow));
  copy_frame(result.get(), image);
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
