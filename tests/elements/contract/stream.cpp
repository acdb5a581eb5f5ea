// What travels with the frames: times, metas, QoS, controlled properties and errors.
#include <gst/controller/controller.h>

#include "tests/elements/contract/subject.h"

namespace cudafilters::test {
namespace {

Owned<GstBuffer> at_time(Owned<GstBuffer> buffer, GstClockTime time) {
  GST_BUFFER_PTS(buffer.get()) = time;
  GST_BUFFER_DURATION(buffer.get()) = 40 * GST_MSECOND;
  return buffer;
}

bool mentions(const std::string& text, const char* words) {
  return text.find(words) != std::string::npos;
}

TEST(times_flags_and_metas_are_kept) {
  Harness harness(subject().active);
  Owned<GstBuffer> in = at_time(harness.buffer_of(noisy_frame()), 7 * GST_SECOND);
  GST_BUFFER_OFFSET(in.get()) = 175;
  GST_BUFFER_FLAG_SET(in.get(), GST_BUFFER_FLAG_MARKER);
  gst_buffer_add_video_region_of_interest_meta(in.get(), "face", 1, 2, 30, 40);
  gst_buffer_add_video_time_code_meta_full(in.get(), 25, 1, nullptr, GST_VIDEO_TIME_CODE_FLAGS_NONE,
                                           1, 2, 3, 4, 0);
  const Owned<GstBuffer> out = harness.process(std::move(in));
  ck_assert(GST_BUFFER_PTS(out.get()) == 7 * GST_SECOND &&
            GST_BUFFER_DURATION(out.get()) == 40 * GST_MSECOND);
  ck_assert(GST_BUFFER_OFFSET(out.get()) == 175 &&
            GST_BUFFER_FLAG_IS_SET(out.get(), GST_BUFFER_FLAG_MARKER));
  const auto* region = gst_buffer_get_video_region_of_interest_meta(out.get());
  ck_assert(region != nullptr && region->roi_type == g_quark_from_string("face") &&
            region->h == 40);
  ck_assert(gst_buffer_get_video_time_code_meta(out.get()) != nullptr);
  ck_assert_int_le(gst_buffer_get_n_meta(out.get(), GST_VIDEO_META_API_TYPE), 1);
}

TEST(a_stream_without_time_is_processed) {
  Harness harness(subject().active);
  harness.negotiate(noisy_frame().info());
  GstSegment bytes;
  gst_segment_init(&bytes, GST_FORMAT_BYTES);
  ck_assert(gst_harness_push_event(harness.get(), gst_event_new_segment(&bytes)));
  ck_assert(harness.process(noisy_frame()) == alone(noisy_frame()));
}

TEST(a_late_frame_is_dropped_and_reported) {
  const Picture picture = noisy_frame();
  Harness harness(subject().active);
  harness.process(at_time(harness.buffer_of(picture), 0));
  gst_harness_push_upstream_event(
      harness.get(), gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, GST_SECOND));
  ck_assert(
      gst_harness_push(harness.get(), at_time(harness.buffer_of(picture), GST_SECOND).release()) ==
      GST_FLOW_OK);
  ck_assert_int_eq(gst_harness_buffers_in_queue(harness.get()), 0);
  ck_assert_int_eq(harness.messages(GST_MESSAGE_QOS).size(), 1);
  ck_assert(GST_BUFFER_IS_DISCONT(
      harness.process(at_time(harness.buffer_of(picture), 9 * GST_SECOND)).get()));
}

TEST_IF(subject().strength != nullptr, a_controller_drives_the_strength) {
  const Picture picture = noisy_frame();
  Harness harness(subject().active);
  const Owned<GstControlSource> source(gst_interpolation_control_source_new());
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), 0, 0);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), GST_SECOND, 6);
  gst_object_add_control_binding(
      GST_OBJECT(harness.element()),
      gst_direct_control_binding_new_absolute(GST_OBJECT(harness.element()), subject().strength,
                                              source.get()));
  const auto at = [&](GstClockTime time) {
    return read_picture(harness.process(at_time(harness.buffer_of(picture), time)).get(), picture);
  };
  Properties later = subject().active;
  later[subject().strength] = std::to_string(6);
  ck_assert(at(0) == picture);
  ck_assert(at(GST_SECOND) == alone(picture, later));
}

TEST(a_stop_during_renegotiation_posts_no_warning) {
  const Picture picture = noisy_frame();
  Harness harness(subject().active);
  harness.process(picture);
  Owned<GstBuffer> last = harness.buffer_of(picture);
  // A state change deactivates the source pad first, while a frame may still arrive at the sink
  // pad.
  const Owned<GstPad> source(gst_element_get_static_pad(harness.element(), "src"));
  gst_pad_set_active(source.get(), FALSE);
  gst_pad_mark_reconfigure(source.get());
  ck_assert(gst_harness_push(harness.get(), last.release()) == GST_FLOW_FLUSHING);
  ck_assert(harness.messages(GST_MESSAGE_WARNING).empty());
}

TEST(a_buffer_that_does_not_match_its_caps_is_one_error) {
  const Picture picture = noisy_frame();
  const std::vector<std::function<GstBuffer*()>> bad_buffers = {
      [] { return gst_buffer_new(); },
      [&] { return gst_buffer_new_memdup(picture.bytes().data(), picture.bytes().size() - 1); },
      [] { return system_buffer(noisy_frame(48, 64)).release(); },
      [] { return system_buffer(noisy_frame(96, 64, GST_VIDEO_FORMAT_RGB)).release(); },
      [&] {
        GstBuffer* buffer = system_buffer(picture).release();
        gst_buffer_get_video_meta(buffer)->stride[1] *= 2;
        return buffer;
      }};
  for (const auto& make_buffer : bad_buffers) {
    Harness harness(subject().active, Memory::kSystem);
    harness.negotiate(picture.info());
    ck_assert(gst_harness_push(harness.get(), make_buffer()) == GST_FLOW_ERROR);
    const std::vector<std::string> errors = harness.messages(GST_MESSAGE_ERROR);
    ck_assert_int_eq(errors.size(), 1);
    ck_assert_msg(mentions(errors[0], "96x64 NV12") && mentions(errors[0], "Correct the caps"),
                  "%s", errors[0].c_str());
  }
}

TEST(sides_past_the_limit_are_refused_at_negotiation) {
  Harness harness(subject().active);
  const auto accepts = [&](int width, int height) {
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_NV12, width, height);
    return gst_pad_peer_query_accept_caps(harness.get()->srcpad,
                                          caps_of(info, memory_under_test()).get()) != FALSE;
  };
  ck_assert(accepts(16384, 16384) && accepts(1, 1) && !accepts(16385, 16) && !accepts(16, 16385));
}

struct Start {
  bool succeeded;
  std::vector<std::string> warnings, errors;
  std::string active_backend;
};

Start start_with(const Properties& properties) {
  const Owned<GstElement> element = make_element(properties);
  const Owned<GstBus> bus(gst_bus_new());
  gst_element_set_bus(element.get(), bus.get());
  Start start{gst_element_set_state(element.get(), GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE,
              {},
              {},
              {}};
  (start.succeeded ? start.warnings : start.errors) = pop_messages(bus.get(), kWarningOrError);
  int active = 0;
  g_object_get(element.get(), "active-backend", &active, nullptr);
  const GParamSpec* spec =
      g_object_class_find_property(G_OBJECT_GET_CLASS(element.get()), "active-backend");
  start.active_backend = g_enum_get_value(G_PARAM_SPEC_ENUM(spec)->enum_class, active)->value_nick;
  gst_element_set_state(element.get(), GST_STATE_NULL);
  gst_bus_set_flushing(bus.get(), TRUE);
  return start;
}

bool kernels_can_run() try {
  require_cuda_kernels();
  return true;
} catch (const Error&) {
  return false;
}

TEST(a_named_back_end_starts_without_a_warning) {
  const Start start = start_with({});
  ck_assert(start.succeeded && start.warnings.empty() &&
            start.active_backend == arguments().backend);
}

TEST_IF(kernels_can_run(), auto_takes_the_gpu) {
  const Start start = start_with({{"backend", "auto"}});
  ck_assert(start.succeeded && start.warnings.empty() && start.active_backend == "cuda");
}

TEST_IF(!kernels_can_run(), without_a_gpu_auto_warns_once_and_cuda_is_an_error) {
  const Start fallback = start_with({{"backend", "auto"}});
  ck_assert(fallback.succeeded && fallback.active_backend == "cpu" &&
            fallback.warnings.size() == 1);
  ck_assert(mentions(fallback.warnings[0], "on the CPU") &&
            mentions(fallback.warnings[0], "backend=cpu"));
  const Start refusal = start_with({{"backend", "cuda"}});
  ck_assert(!refusal.succeeded && refusal.errors.size() == 1 &&
            mentions(refusal.errors[0], "backend=cpu"));
}

TEST(a_gpu_that_is_not_there_is_an_error) {
  for (const char* backend : {"auto", "cuda"}) {
    const Start start = start_with({{"backend", backend}, {"cuda-device-id", "99"}});
    ck_assert(!start.succeeded && start.errors.size() == 1);
    ck_assert_msg(mentions(start.errors[0], HAVE_CUDA ? "cuda-device-id=99" : "no CUDA back end"),
                  "%s", start.errors[0].c_str());
  }
}

}  // namespace
}  // namespace cudafilters::test
