#include "tools/restream/ingest/encoder.h"

#include <gst/video/video.h>

namespace cudafilters::restream::ingest {
namespace {

// A GeForce card has only a few NVENC sessions, so one is held only this long after its last
// reader.
constexpr GstClockTime kIdleSessionTime = 2 * GST_SECOND;

}  // namespace

Encoder::Encoder(const common::Pipeline& pipeline, GstElement* queue, GstElement* sink, int bitrate,
                 const common::Gpu* gpu, stream::Stream& stream)
    : stream_(stream), codec_(common::add_video_encoder(pipeline, bitrate, gpu)), queue_(queue) {
  std::vector chain{queue};
  common::append(chain, codec_.elements);
  chain.push_back(sink);
  common::link(chain);
  if (codec_.is_on_gpu) set_open(false);

  common::add_probe(queue, "src", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                    [this](GstPad*, GstPadProbeInfo* info) { return on_event(info); });
  common::add_probe(
      queue, "src", GST_PAD_PROBE_TYPE_BUFFER, [this, &pipeline](GstPad* pad, auto* info) {
        GstPadProbeReturn result = GST_PAD_PROBE_DROP;
        pipeline.guarded([&] { result = on_frame(pad, GST_PAD_PROBE_INFO_BUFFER(info)); });
        return result;
      });
  common::add_probe(sink, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](auto*, auto*) {
    has_worked_ = true;
    return GST_PAD_PROBE_REMOVE;
  });
  // A closed encoder takes no events. A file must still end for its sink, or it would never loop.
  common::add_probe(queue, "src", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                    [this, sink](auto*, auto* info) {
                      if (is_open_) return GST_PAD_PROBE_OK;
                      if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS)
                        gst_element_post_message(sink, gst_message_new_eos(GST_OBJECT(sink)));
                      return GST_PAD_PROBE_DROP;
                    });
}

GstPadProbeReturn Encoder::on_event(GstPadProbeInfo* info) {
  if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS) return GST_PAD_PROBE_OK;
  GstCaps* given = nullptr;
  gst_event_parse_caps(GST_PAD_PROBE_INFO_EVENT(info), &given);
  const Owned<GstCaps> caps(gst_caps_copy(given));
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  FrameRate stated;
  gst_structure_get_fraction(fields, "framerate", &stated.frames, &stated.seconds);
  const FrameRate rate = frame_rate_.believed(stated);
  gst_structure_set(fields, "framerate", GST_TYPE_FRACTION, rate.frames, rate.seconds, nullptr);
  common::replace_caps(info, caps.get());
  return GST_PAD_PROBE_OK;
}

GstPadProbeReturn Encoder::on_frame(GstPad* pad, GstBuffer* frame) {
  const GstClockTime time = common::now();
  // Sending the caps again makes on_event() put the new rate in them.
  if (frame_rate_.count(GST_BUFFER_PTS_IS_VALID(frame) ? GST_BUFFER_PTS(frame) : time))
    gst_pad_push_event(pad,
                       gst_event_new_caps(Owned<GstCaps>(gst_pad_get_current_caps(pad)).get()));

  if (stream_.reader_count() > 0) {
    last_read_ = time;
    if (!is_open_) set_open(true);
  } else if (codec_.is_on_gpu) {
    if (is_open_ && time > last_read_ + kIdleSessionTime) set_open(false);
    has_worked_ = true;
    return GST_PAD_PROBE_DROP;
  } else if (has_worked_) {
    // With no reader, x264 encodes only the first frame, which tests it.
    return GST_PAD_PROBE_DROP;
  }
  if (key_frame_timer_.is_due(time, stream_.take_key_frame_request())) {
    gst_pad_push_event(
        pad, gst_video_event_new_downstream_force_key_unit(GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE,
                                                           GST_CLOCK_TIME_NONE, TRUE, 0));
  }
  return GST_PAD_PROBE_OK;
}

void Encoder::set_open(bool is_open) {
  is_open_ = is_open;
  for (size_t i = codec_.elements.size(); i-- > 0;) {
    GstElement* element = codec_.elements[i];
    gst_element_set_locked_state(element, static_cast<gboolean>(!is_open));
    if (!is_open) {
      gst_element_set_state(element, GST_STATE_NULL);
    } else if (gst_element_sync_state_with_parent(element) == FALSE) {
      throw common::Failure("NVENC could not start", common::Failure::Kind::kNvenc);
    }
  }
  if (!is_open) return;
  // Relinking resends the sticky events, which the elements have forgotten.
  gst_element_unlink(queue_, codec_.elements.front());
  gst_element_link_pads_full(queue_, "src", codec_.elements.front(), "sink",
                             GST_PAD_LINK_CHECK_NOTHING);
}

}  // namespace cudafilters::restream::ingest
