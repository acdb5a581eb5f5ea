// cudahog's own properties, metas and caps. The kernels' tests cover the numbers.
#include "tests/support/hog.h"

#include <gst/controller/controller.h>

#include <algorithm>

#include "tests/elements/hog_boxes.h"
#include "tests/support/analytics.h"

namespace cudafilters::test {
namespace {

using hog::Detection;
using hog::Params;
using hog::Variant;

Picture noise(int width = 100, int height = 150, GstVideoFormat format = GST_VIDEO_FORMAT_NV12,
              unsigned seed = 1) {
  return Picture::scene(format, width, height).with_noise(10, seed);
}

std::vector<float> by_kernels(const Picture& picture, const Params& params = {}) {
  return describe(picture, params, {backend_under_test()});
}

std::vector<float> floats_in(GstBuffer* buffer) {
  std::vector<float> floats(gst_buffer_get_size(buffer) / sizeof(float));
  if (!floats.empty()) gst_buffer_extract(buffer, 0, floats.data(), floats.size() * sizeof(float));
  return floats;
}

const GstStructure* meta_of(GstBuffer* buffer) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, "GstHogMeta");
  ck_assert_msg(meta != nullptr, "there is no GstHogMeta");
  return gst_custom_meta_get_structure(meta);
}

GstBuffer* data_of(GstBuffer* buffer) {
  return gst_value_get_buffer(gst_structure_get_value(meta_of(buffer), "data"));
}

void expect_fields(const GstStructure* structure, const std::string& fields) {
  GstStructure* wanted = gst_structure_from_string(("wanted, " + fields).c_str(), nullptr);
  gst_structure_set_name(wanted, gst_structure_get_name(structure));
  ck_assert_msg(gst_structure_is_subset(structure, wanted), "%s lacks %s",
                gst_structure_to_string(structure), fields.c_str());
  gst_structure_free(wanted);
}

void pass_video_meta(Harness& harness) {
  gst_harness_add_propose_allocation_meta(harness.get(), GST_VIDEO_META_API_TYPE, nullptr);
}

const Properties kEveryWindow = {
    {"model", "people"}, {"hit-threshold", "-99"}, {"group-threshold", "0"}, {"scale-step", "1"}};

TEST(properties_reach_the_kernels_and_the_meta_while_playing) {
  const Picture picture = noise();
  Harness harness({});
  pass_video_meta(harness);
  const auto expect = [&](const Properties& change, const Params& params, const char* fields) {
    set_properties(harness.element(), change);
    const Owned<GstBuffer> out = harness.process(harness.buffer_of(picture));
    ck_assert_msg(floats_in(data_of(out.get())) == by_kernels(picture, params), "%s", fields);
    expect_fields(meta_of(out.get()), fields);
  };
  expect({}, {},
         "variant=skimage, blocks-x=11, blocks-y=17, block-size=2, bins=9, width=100, height=150");
  Params params{.cell = {5, 5},
                .block = {3, 3},
                .stride = {5, 5},
                .bins = 6,
                .norm = hog::Norm::kL1,
                .gamma = true,
                .is_signed = true};
  expect({{"cell-size", "5"},
          {"block-size", "3"},
          {"bins", "6"},
          {"norm", "l1"},
          {"gamma", "true"},
          {"signed-gradient", "true"}},
         params, "blocks-x=18, blocks-y=28, block-size=3, bins=6");
  expect({{"model", "people"}}, kDalalTriggs, "variant=opencv, blocks-x=11, block-size=2, bins=9");
  params.variant = Variant::kOpenCv;
  expect({{"model", ""}, {"variant", "opencv"}}, params, "variant=opencv, bins=6");
  expect({{"cell-size", "40"}}, {.cell = {40, 40}, .block = {3, 3}, .stride = {40, 40}},
         "blocks-x=0, blocks-y=1");
}

// With no view, only the planes that the gradients need are copied to the back end.
TEST(the_descriptor_is_the_kernels_in_every_format) {
  Harness harness({});
  for (const GstVideoFormat format : all_formats()) {
    const Picture picture = noise(45, 37, format);
    const Owned<GstBuffer> out = harness.process(harness.buffer_of(picture));
    ck_assert_msg(floats_in(data_of(out.get())) == by_kernels(picture), "%s",
                  picture.describe().c_str());
  }
}

TEST(a_shared_buffer_keeps_its_memory_and_gets_no_meta) {
  Harness harness({});
  pass_video_meta(harness);
  const Owned<GstBuffer> in = harness.buffer_of(noise());
  const Owned<GstBuffer> out = harness.process(Owned<GstBuffer>(gst_buffer_ref(in.get())));
  ck_assert(gst_buffer_peek_memory(out.get(), 0) == gst_buffer_peek_memory(in.get(), 0));
  ck_assert(gst_buffer_get_custom_meta(in.get(), "GstHogMeta") == nullptr);
  ck_assert(floats_in(data_of(out.get())) == by_kernels(noise()));
}

TEST(a_second_element_replaces_the_meta) {
  Harness first({});
  Harness second(Properties{{"bins", "4"}});
  second.negotiate(noise().info());
  const Owned<GstBuffer> out = second.process(first.process(first.buffer_of(noise())));
  const GType api = gst_buffer_get_custom_meta(out.get(), "GstHogMeta")->meta.info->api;
  ck_assert_int_eq(gst_buffer_get_n_meta(out.get(), api), 1);
  ck_assert(floats_in(data_of(out.get())) == by_kernels(noise(), {.bins = 4}));
}

TEST(descriptors_outlive_later_frames_and_the_element) {
  std::vector<Owned<GstBuffer>> held;
  {
    Harness harness({});
    // The first descriptor is mapped and returns to the pool. When its buffer is reused, a map must
    // give the new values, and not the host copy of the old ones.
    floats_in(data_of(harness.process(harness.buffer_of(noise())).get()));
    for (unsigned seed = 2; seed < 6; seed++) {
      const Owned<GstBuffer> out =
          harness.process(harness.buffer_of(noise(100, 150, GST_VIDEO_FORMAT_NV12, seed)));
      held.emplace_back(gst_buffer_ref(data_of(out.get())));
    }
  }
  for (unsigned i = 0; i < held.size(); i++) {
    const Owned<GstBuffer> copy(gst_buffer_copy_deep(held[i].get()));
    ck_assert(floats_in(copy.get()) == by_kernels(noise(100, 150, GST_VIDEO_FORMAT_NV12, i + 2)));
    const bool is_in_system_memory =
        gst_memory_is_type(gst_buffer_peek_memory(held[i].get(), 0), GST_ALLOCATOR_SYSMEM) != FALSE;
    ck_assert(is_in_system_memory == (backend_under_test() == Backend::Kind::kCpu));
  }
}

TEST(an_interlaced_frame_is_taken_whole) {
  const Picture picture = noise(100, 152);
  Harness harness({});
  harness.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  ck_assert(floats_in(data_of(harness.process(harness.buffer_of(picture)).get())) ==
            by_kernels(picture));
}

TEST(descriptors_are_the_buffers_when_downstream_takes_nothing_else) {
  Harness harness(Properties{{"view", "glyphs"}});
  harness.downstream_caps = "application/x-hog";
  const auto expect = [&](const Picture& picture, const Params& params, const char* fields) {
    Owned<GstBuffer> in = harness.buffer_of(picture);
    GST_BUFFER_PTS(in.get()) = GST_SECOND;
    const Owned<GstBuffer> out = harness.process(std::move(in));
    ck_assert(floats_in(out.get()) == by_kernels(picture, params) &&
              GST_BUFFER_PTS(out.get()) == GST_SECOND);
    ck_assert(gst_buffer_get_video_meta(out.get()) == nullptr);
    const Owned<GstCaps> caps(gst_pad_get_current_caps(harness.get()->sinkpad));
    expect_fields(gst_caps_get_structure(caps.get(), 0), fields);
  };
  expect(noise(), {},
         "variant=skimage, blocks-x=11, blocks-y=17, block-size=2, bins=9, width=100, height=150");
  expect(noise(9, 40, GST_VIDEO_FORMAT_RGB), {}, "blocks-x=0, blocks-y=4");
  expect(noise(40, 40), {}, "blocks-x=4, width=40");
  set_properties(harness.element(), {{"bins", "5"}});
  expect(noise(40, 40), {.bins = 5}, "bins=5");
}

TEST(the_first_caps_show_what_was_set_after_the_start) {
  Harness harness({});
  harness.downstream_caps = "application/x-hog, bins=12";
  set_properties(harness.element(), {{"bins", "12"}, {"attach-descriptor", "false"}});
  ck_assert(floats_in(harness.process(harness.buffer_of(noise())).get()) ==
            by_kernels(noise(), {.bins = 12}));
}

TEST(the_descriptor_can_be_left_off) {
  Harness harness(Properties{{"view", "glyphs"}});
  const Picture glyphs = harness.process(noise());
  set_properties(harness.element(), {{"attach-descriptor", "false"}});
  const Owned<GstBuffer> out = harness.process(harness.buffer_of(noise()));
  ck_assert(gst_buffer_get_custom_meta(out.get(), "GstHogMeta") == nullptr &&
            read_picture(out.get(), glyphs) == glyphs);
}

TEST(video_is_preferred_wherever_downstream_lists_it) {
  Harness harness({}, Memory::kSystem, Memory::kSystem);
  harness.downstream_caps = "application/x-hog; video/x-raw";
  ck_assert(harness.process(noise()) == noise());
}

TEST(detections_are_regions_and_on_request_messages) {
  Harness harness(kEveryWindow);
  const std::vector<Detection> boxes =
      regions_on(harness.process(harness.buffer_of(noise())).get(), "person");
  ck_assert_int_eq(boxes.size(), 15);
  ck_assert(harness.pop_message(GST_MESSAGE_ELEMENT) == nullptr);

  for (const auto& [threshold, expected] : {std::pair{"-99", boxes}, {"99", {}}}) {
    set_properties(harness.element(),
                   {{"post-messages", "true"}, {"label", "walker"}, {"hit-threshold", threshold}});
    Owned<GstBuffer> in = harness.buffer_of(noise());
    GST_BUFFER_PTS(in.get()) = 42;
    ck_assert(regions_on(harness.process(std::move(in)).get(), "walker") == expected);
    const Owned<GstMessage> message = harness.pop_message(GST_MESSAGE_ELEMENT);
    ck_assert(message && gst_message_has_name(message.get(), "cudahog"));
    const GstStructure* fields = gst_message_get_structure(message.get());
    expect_fields(fields, "timestamp=(guint64)42");
    const GValue* array = gst_structure_get_value(fields, "detections");
    ck_assert_int_eq(gst_value_array_get_size(array), expected.size());
    for (guint i = 0; i < expected.size(); i++) {
      const GstStructure* item = gst_value_get_structure(gst_value_array_get_value(array, i));
      expect_fields(item, "label=walker");
      ck_assert(detection_in(item) == expected[i]);
    }
  }
}

TEST_IF(analytics() != nullptr, detections_are_analytics_objects_too) {
  Harness harness(kEveryWindow);
  const Owned<GstBuffer> out = harness.process(harness.buffer_of(noise()));
  const std::vector<Detection> boxes = regions_on(out.get(), "person");
  auto* meta = call_analytics<GstMeta*>("gst_buffer_get_analytics_relation_meta", out.get());
  ck_assert(meta != nullptr &&
            call_analytics<gsize>("gst_analytics_relation_get_length", meta) == boxes.size());
  AnalyticsEntry object{};
  ck_assert(call_analytics("gst_analytics_relation_meta_get_od_mtd", meta, 0U, &object));
  Detection box{};
  call_analytics("gst_analytics_od_mtd_get_location", &object, &box.x, &box.y, &box.width,
                 &box.height, &box.score);
  ck_assert(box == boxes[0] && call_analytics<GQuark>("gst_analytics_od_mtd_get_obj_type",
                                                      &object) == g_quark_from_string("person"));
}

TEST(a_controller_drives_the_threshold) {
  Harness harness(kEveryWindow);
  const Owned<GstControlSource> source(gst_interpolation_control_source_new());
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), 0, 99);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), GST_SECOND, -99);
  gst_object_add_control_binding(GST_OBJECT(harness.element()),
                                 gst_direct_control_binding_new_absolute(
                                     GST_OBJECT(harness.element()), "hit-threshold", source.get()));
  for (const GstClockTime time : {GstClockTime{0}, GstClockTime{GST_SECOND}}) {
    Owned<GstBuffer> in = harness.buffer_of(noise());
    GST_BUFFER_PTS(in.get()) = time;
    ck_assert(regions_on(harness.process(std::move(in)).get(), "person").empty() == (time == 0));
  }
}

TEST(views_draw_on_black_or_on_the_picture) {
  const Picture picture = noise(70, 130, GST_VIDEO_FORMAT_RGB);
  Harness harness(kEveryWindow);
  const auto view = [&](const char* name) {
    set_properties(harness.element(), {{"view", name}});
    return harness.process(picture);
  };
  const Picture glyphs = view("glyphs");
  const Picture overlay = view("overlay");
  const Picture boxes = view("boxes");
  ck_assert(glyphs.at(1, 12, 12) > 50 && overlay.at(1, 12, 12) > picture.at(1, 12, 12));
  for (int y = 0; y < 130; y++) {
    for (int x = 0; x < 70; x++) {
      ck_assert(glyphs.at(0, x, y) > 0 || overlay.at(0, x, y) == picture.at(0, x, y));
      const bool is_outline = x < 64 && y < 128 && (x < 2 || y < 2 || x >= 62 || y >= 126);
      ck_assert(boxes.at(1, x, y) == (is_outline ? 255 : picture.at(1, x, y)));
    }
  }
}

TEST(a_bad_model_while_playing_is_one_error) {
  Harness harness({});
  harness.process(noise());
  set_properties(harness.element(), {{"model", "no such %s.yml"}});
  ck_assert(gst_harness_push(harness.get(), harness.buffer_of(noise()).release()) ==
            GST_FLOW_ERROR);
  const std::vector<std::string> errors = harness.messages(GST_MESSAGE_ERROR);
  ck_assert(errors.size() == 1 &&
            errors[0].find("\"no such %s.yml\": No such file") != std::string::npos);
}

}  // namespace
}  // namespace cudafilters::test
