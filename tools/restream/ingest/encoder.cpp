#include "tools/restream/ingest/encoder.h"

#include <gst/video/video.h>

namespace cudafilters::restream::ingest {
namespace {

// A GeForce card has only a few NVENC sessions, so one is held only this long after its last
// reader.
constexpr GstClockTime kIdleSessionTime = 2 * GST_SECOND;

}  // namespace

Encoder::Encoder(const common::Pipeline& pipeline, GstElement* queue, GstElement* sink,
                 const Settings& settings, stream::Stream& stream)
    : stream_(stream), queue_(queue), sink_(sink) {
  if (const auto& reduction = settings.reduction) {
    const common::Codec scaler =
        common::add_scaler(pipeline, reduction->width, reduction->height, settings.gpu);
    elements_ = scaler.elements;
    description_ = scaler.factory + " and ";
    max_frame_rate_ = reduction->frame_rate;
    decimator_.emplace(max_frame_rate_);
  }
  const common::Codec encoder =
      common::add_video_encoder(pipeline, stream.codec(), settings.bitrate, settings.gpu);
  common::append(elements_, encoder.elements);
  description_ += encoder.factory;
  is_nvenc_ = encoder.is_on_gpu;
  for (GstElement* element : elements_) {
    if (settings.reduction) common::tag_errors(element, common::Failure::Kind::kSubstream);
  }

  std::vector chain{queue};
  common::append(chain, elements_);
  chain.push_back(sink);
  common::link(chain);
  if (is_nvenc_) set_open(false);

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
}

GstPadProbeReturn Encoder::on_event(GstPadProbeInfo* info) {
  if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS) correct_frame_rate(info);
  if (is_open_) return GST_PAD_PROBE_OK;
  // A closed encoder takes no events. A file must still end for its sink, or it would never loop.
  if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS)
    gst_element_post_message(sink_, gst_message_new_eos(GST_OBJECT(sink_)));
  return GST_PAD_PROBE_DROP;
}

void Encoder::correct_frame_rate(GstPadProbeInfo* info) {
  const Owned<GstCaps> caps(gst_caps_copy(common::caps_in(info)));
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  FrameRate stated;
  gst_structure_get_fraction(fields, "framerate", &stated.frames, &stated.seconds);
  FrameRate rate = frame_rate_.believed(stated);
  if (rate.value() > max_frame_rate_) rate = {max_frame_rate_, 1};
  gst_structure_set(fields, "framerate", GST_TYPE_FRACTION, rate.frames, rate.seconds, nullptr);
  common::replace_caps(info, caps.get());
}

GstPadProbeReturn Encoder::on_frame(GstPad* pad, GstBuffer* frame) {
  const GstClockTime time = common::now();
  const GstClockTime pts = GST_BUFFER_PTS_IS_VALID(frame) ? GST_BUFFER_PTS(frame) : time;
  // Sending the caps again makes on_event() put the new rate in them.
  if (frame_rate_.count(pts))
    gst_pad_push_event(pad,
                       gst_event_new_caps(Owned<GstCaps>(gst_pad_get_current_caps(pad)).get()));
  if (decimator_ && !decimator_->admit(pts)) return GST_PAD_PROBE_DROP;

  if (stream_.reader_count() > 0) {
    last_read_ = time;
    if (!is_open_) set_open(true);
  } else if (is_nvenc_) {
    if (is_open_ && time > last_read_ + kIdleSessionTime) set_open(false);
    has_worked_ = true;
    return GST_PAD_PROBE_DROP;
  } else if (has_worked_) {
    // With no reader, software encodes only the first frame, which tests it.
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
  for (size_t i = elements_.size(); i-- > 0;) {
    GstElement* element = elements_[i];
    gst_element_set_locked_state(element, static_cast<gboolean>(!is_open));
    if (!is_open) {
      gst_element_set_state(element, GST_STATE_NULL);
    } else if (gst_element_sync_state_with_parent(element) == FALSE) {
      throw common::Failure("NVENC could not start", common::Failure::Kind::kNvenc);
    }
  }
  if (!is_open) return;
  // Relinking resends the sticky events, which the elements have forgotten.
  gst_element_unlink(queue_, elements_.front());
  gst_element_link_pads_full(queue_, "src", elements_.front(), "sink", GST_PAD_LINK_CHECK_NOTHING);
}

}  // namespace cudafilters::restream::ingest
