#include "tests/elements/torture/checking_sink.h"

#include "tests/elements/torture/chain.h"

#include <gst/base/gstbasetransform.h>

namespace cudafilters::test {
namespace {

int field(const GstStructure* fields, const char* name) {
  int value = 0;
  expect(gst_structure_get_int(fields, name, &value), std::string("the caps have no ") + name);
  return value;
}

void expect_descriptor(GstBuffer* buffer, const GstStructure* caps) {
  const int side = field(caps, "block-size");
  expect(gst_buffer_get_size(buffer) == sizeof(float) * field(caps, "blocks-x") *
                                            field(caps, "blocks-y") * side * side *
                                            field(caps, "bins"),
         "a descriptor does not have the size of its caps");
}

void expect_video(GstBuffer* buffer, const GstCaps* caps, const GstVideoInfo& expected) {
  GstVideoInfo info;
  expect(gst_video_info_from_caps(&info, caps) && info.finfo == expected.finfo &&
             info.interlace_mode == expected.interlace_mode,
         "a frame came with another's format");
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  expect(meta != nullptr
             ? meta->format == info.finfo->format && static_cast<int>(meta->width) == info.width &&
                   static_cast<int>(meta->height) == info.height
             : gst_buffer_get_size(buffer) >= info.size,
         "a frame is not what its caps promise");
}

// The chain's capsfilters warn when a flush or a stop keeps new caps from going out.
bool is_capsfilter_flush_warning(GstMessage* message) {
  if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_WARNING ||
      !g_str_equal(G_OBJECT_TYPE_NAME(message->src), "GstCapsFilter"))
    return false;
  g_autoptr(GError) warning = nullptr;
  gst_message_parse_warning(message, &warning, nullptr);
  return g_str_equal(warning->message, "not negotiated") &&
         GST_PAD_IS_FLUSHING(GST_BASE_TRANSFORM_SRC_PAD(message->src));
}

std::string text_of(GstMessage* message) {
  g_autoptr(GError) error = nullptr;
  gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, nullptr);
  return std::string(GST_MESSAGE_SRC_NAME(message)) + " posted: " + error->message;
}

}  // namespace

template <typename Check>
void CheckingSink::run_check(const Check& check) {
  const std::lock_guard guard(lock_);
  try {
    check();
  } catch (const Error& error) {
    if (failure_.empty()) failure_ = error.what();
  }
  changed_.notify_all();
}

void CheckingSink::watch(GstElement* pipeline, GstElement* sink) {
  const auto on_message = [](GstBus* /*bus*/, GstMessage* message, gpointer self) {
    const Owned<GstMessage> dropped(message);
    if ((GST_MESSAGE_TYPE(message) & kWarningOrError) != 0 &&
        !is_capsfilter_flush_warning(message) && !is_about_a_random_mask(text_of(message)))
      static_cast<CheckingSink*>(self)->run_check([&] { throw Error(text_of(message)); });
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(Owned<GstBus>(gst_element_get_bus(pipeline)).get(), on_message, this,
                           nullptr);

  const auto on_data = [](GstPad* pad, GstPadProbeInfo* probe, gpointer data) {
    CheckingSink& self = *static_cast<CheckingSink*>(data);
    self.run_check([&] {
      if (GST_IS_EVENT(probe->data)) return self.check_event(GST_PAD_PROBE_INFO_EVENT(probe));
      self.check_frame(GST_PAD_PROBE_INFO_BUFFER(probe), pad);
    });
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(Owned<GstPad>(gst_element_get_static_pad(sink, "sink")).get(),
                    static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM |
                                                 GST_PAD_PROBE_TYPE_EVENT_FLUSH),
                    on_data, this, nullptr);
}

void CheckingSink::wait_for_frames(int count) {
  std::unique_lock guard(lock_);
  const int goal = frames_seen_ + count;
  changed_.wait(guard, [&] { return frames_seen_ >= goal || has_ended_ || !failure_.empty(); });
  expect(failure_.empty(), failure_);
}

void CheckingSink::expect_no_failure() { wait_for_frames(0); }

void CheckingSink::reset() {
  run_check([&] { has_ended_ = false; });
}

void CheckingSink::check_event(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) has_ended_ = false;
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
    GstSegment range;
    gst_event_copy_segment(event, &range);
    playhead_ = Playhead(range);
  }
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
    has_ended_ = true;
    expect(playhead_.is_done(), "the end came before frame " + std::to_string(playhead_.next));
  }
}

void CheckingSink::check_frame(GstBuffer* buffer, GstPad* pad) {
  expect(!playhead_.is_done(), "a frame came after the range's last");
  const Segment& segment = source_.segment_at(playhead_.next);
  expect_stamp(buffer, segment.frame(playhead_.advance()));
  frames_seen_++;

  const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
  if (!caps && GST_PAD_IS_FLUSHING(pad)) return;
  expect(caps != nullptr, "a frame came without caps");
  const GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  expect(field(fields, "width") == segment.info().width &&
             field(fields, "height") == segment.info().height,
         "a frame came with another's size");
  if (gst_structure_has_name(fields, "video/x-raw") == FALSE)
    return expect_descriptor(buffer, fields);
  expect_video(buffer, caps.get(), segment.info());
}

}  // namespace cudafilters::test
