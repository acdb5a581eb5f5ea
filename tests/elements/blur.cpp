// cudagaussianblur's own properties. The kernels' tests cover the pixels.
#include "tests/support/blur.h"

#include "kernels/draw/surface.h"
#include "tests/support/harness.h"

namespace cudafilters::test {
namespace {

using blur::Params;

Picture noise(int width = 96, int height = 64, GstVideoFormat format = GST_VIDEO_FORMAT_NV12) {
  return Picture::scene(format, width, height).with_noise(40);
}

Picture by_kernels(const Picture& picture, const Params& params, const char* text = nullptr) {
  const blur::Regions regions = blur::parse_regions(text != nullptr ? text : "");
  return blurred(picture, params, {backend_under_test()}, text != nullptr ? &regions : nullptr);
}

TEST(properties_reach_the_kernels_while_playing) {
  const Picture picture = noise();
  Harness harness({});
  const auto expect = [&](const Properties& change, const Params& params, const char* regions) {
    set_properties(harness.element(), change);
    ck_assert_msg(harness.process(picture) == by_kernels(picture, params, regions), "%s",
                  change.empty() ? "defaults" : change.begin()->first.c_str());
  };
  Params params;
  expect({}, {.sigma = 1.2}, nullptr);
  expect({{"sigma", "0"}, {"kernel-size", "5"}}, {.sigma = 0, .kernel_size = 5}, nullptr);
  expect({{"sigma-y", "9"}, {"kernel-size", "0"}}, params = {.sigma = 0, .sigma_y = 9}, nullptr);
  params.border = blur::Border::kConstant;
  expect({{"border", "constant"}}, params, nullptr);
  expect({{"regions", "5,7,30,20"}}, params, "5,7,30,20");
  expect({{"regions-size", "48x32"}}, params, "10,14,60,40");
  params.relative_sigma = 0.1;
  expect({{"relative-sigma", "0.1"}, {"sigma-y", "0"}}, params, "10,14,60,40");
  params.invert = true;
  expect({{"invert", "true"}}, params, "10,14,60,40");
  params.fill = blur::Fill::kSolid;
  params.fill_levels = {16, 128, 128};
  expect({{"fill", "solid"}, {"relative-sigma", "0"}}, params, "10,14,60,40");
}

TEST(text_properties_read_back_as_written_and_can_be_unset) {
  const Picture picture = noise();
  Harness harness({});
  for (const auto& [name, text] :
       Properties{{"regions", " 1, 2,3,4;"}, {"regions-size", "9X9"}, {"roi-type", "face"}}) {
    gchar* read = nullptr;
    g_object_set(harness.element(), name.c_str(), text.c_str(), nullptr);
    g_object_get(harness.element(), name.c_str(), &read, nullptr);
    ck_assert_str_eq(read, text.c_str());
    g_free(read);
    g_object_set(harness.element(), name.c_str(), nullptr, nullptr);
    g_object_get(harness.element(), name.c_str(), &read, nullptr);
    ck_assert(read == nullptr && harness.process(picture) == by_kernels(picture, {}));
  }
}

TEST(a_mask_stays_on_its_target_when_the_size_changes) {
  // The first frame passes through, and still sets the size that the regions were drawn for.
  Harness harness({{"sigma", "0"}, {"regions", "24,16,48,16"}});
  gst_harness_add_propose_allocation_meta(harness.get(), GST_VIDEO_META_API_TYPE, nullptr);
  ck_assert(harness.process(noise(96, 64)) == noise(96, 64));
  set_properties(harness.element(), {{"sigma", "3"}});
  ck_assert(harness.process(noise(192, 128)) ==
            by_kernels(noise(192, 128), {.sigma = 3}, "48,32,96,32"));
  ck_assert(harness.process(noise(51, 34)) == by_kernels(noise(51, 34), {.sigma = 3}, "12,8,27,9"));
}

TEST(decimals_are_rounded_only_in_the_frames_pixels) {
  Harness harness({{"regions", "0.25,0.25,0.5,0.51"}, {"regions-size", "1x1"}});
  ck_assert(harness.process(noise(96, 64)) == by_kernels(noise(96, 64), {}, "24,16,48,33"));
}

TEST(regions_of_interest_join_the_mask_by_type) {
  const Picture picture = noise();
  const auto process = [&](const Properties& properties, bool with_metas) {
    Harness harness(properties);
    Owned<GstBuffer> in = harness.buffer_of(picture);
    if (with_metas) {
      gst_buffer_add_video_region_of_interest_meta(in.get(), "face", 11, 5, 20, 21);
      gst_buffer_add_video_region_of_interest_meta(in.get(), "car", 50, 30, G_MAXUINT, 9);
      gst_buffer_add_video_region_of_interest_meta(in.get(), "face", -4, 50, 10, 99);
    }
    return read_picture(harness.process(std::move(in)).get(), picture);
  };
  ck_assert(process({{"roi-type", "face"}}, true) ==
            by_kernels(picture, {}, "11,5,20,21;0,50,6,14"));
  ck_assert(process({{"roi-type", "*"}}, true) ==
            by_kernels(picture, {}, "11,5,20,21;0,50,6,14;50,30,46,9"));
  ck_assert(process({{"roi-type", "car"}, {"regions", "0,0,2,2"}, {"regions-size", "48x32"}},
                    true) == by_kernels(picture, {}, "0,0,4,4;50,30,46,9"));
  ck_assert(process({{"roi-type", " car, face "}}, true) == process({{"roi-type", "*"}}, true));
  ck_assert(process({{"regions", "0,0,4,4"}}, true) == by_kernels(picture, {}, "0,0,4,4"));
  // An empty mask is not the whole frame.
  ck_assert(process({{"roi-type", "face"}}, false) == picture);
  ck_assert(process({{"regions", ""}}, false) == picture);
  ck_assert(process({{"roi-type", "face"}, {"invert", "true"}}, false) == by_kernels(picture, {}));
}

TEST(the_fill_colour_follows_the_matrix_range_and_depth) {
  struct Case {
    GstVideoFormat format;
    int height;  // which picks BT.601 or BT.709
    const char* colour;
    std::vector<int> levels;
  };
  for (const auto& [format, height, colour, levels] : std::vector<Case>{
           {GST_VIDEO_FORMAT_NV12, 8, "0xffff0000", {81, 90, 240}},
           {GST_VIDEO_FORMAT_YUY2, 720, "0xffff0000", {63, 102, 240}},
           {GST_VIDEO_FORMAT_P010_10LE, 8, "0xffffffff", {940, 512, 512}},
           {GST_VIDEO_FORMAT_AYUV, 8, "0x80000000", {16, 128, 128, 128}},
           {GST_VIDEO_FORMAT_BGRA, 8, "0x40102030", {16, 32, 48, 64}},
           {GST_VIDEO_FORMAT_GBRA_10LE, 8, "0x80ff0040", {1023, 0, 257, 514}},
           {GST_VIDEO_FORMAT_RGBA64_LE, 8, "0x40102030", {0x1010, 0x2020, 0x3030, 0x4040}},
           {GST_VIDEO_FORMAT_I420_12LE, 8, "0xffffffff", {3760, 2048, 2048}},
           {GST_VIDEO_FORMAT_GRAY8, 8, "0xff000000", {0}},
           {GST_VIDEO_FORMAT_GRAY16_LE, 8, "0xffffffff", {65535}}}) {
    Harness harness({{"sigma", "0"}, {"fill", "solid"}, {"fill-color", colour}});
    const Picture out = harness.process(noise(8, height, format));
    for (int i = 0; i < static_cast<int>(levels.size()); i++)
      ck_assert_int_eq(level_at(out.image(), i, 1, 1), levels[i]);
  }
}

// Counts the samples that are not `level` where they touch the mask, or have changed elsewhere.
int wrongly_masked(const Image& in, const Image& out, int component, draw::Rect mask, int level) {
  const bool is_chroma = component == 1 || component == 2;
  const int across = is_chroma ? 1 << in.chroma_shift_x : 1;
  const int down = is_chroma ? 1 << in.chroma_shift_y : 1;
  int wrong = 0;
  for (int y = 0; y < in.planes[component].height; y++) {
    for (int x = 0; x < in.planes[component].width; x++) {
      const bool is_masked = (x + 1) * across > mask.left && x * across < mask.right &&
                             (y + 1) * down > mask.top && y * down < mask.bottom;
      const int expected = is_masked ? level : level_at(in, component, x, y);
      if (level_at(out, component, x, y) != expected) wrong++;
    }
  }
  return wrong;
}

TEST(a_solid_mask_is_opaque_black_on_every_sample_that_it_touches_in_every_format) {
  Harness harness({{"fill", "solid"}, {"regions", "7,5,22,12"}});
  for (const GstVideoFormat format : all_formats()) {
    const Picture picture = noise(41, 23, format);
    const Picture out = harness.process(picture);
    const Image in = picture.image();
    const int level = in.colour == Colour::kYuv ? 1 << (in.sample.bits - 8) : 0;
    const std::array black = {16 * level, 128 * level, 128 * level, in.sample.highest()};
    for (int i = 0; i < 4; i++) {
      const int wrong = wrongly_masked(in, out.image(), i, {7, 5, 29, 17}, black[i]);
      ck_assert_msg(wrong == 0, "%s: %d samples of component %d", picture.describe().c_str(), wrong,
                    i);
    }
  }
}

TEST(fields_do_not_mix_and_a_mask_covers_its_rows_in_both) {
  for (const int height : {1, 2, 6, 21}) {
    Picture combed(GST_VIDEO_FORMAT_I420, 20, height);
    combed.fill([](int, int, int y) { return y % 2 == 0 ? 40 : 200; });
    Harness harness(Properties{{"sigma", "3"}});
    harness.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
    gst_harness_add_propose_allocation_meta(harness.get(), GST_VIDEO_META_API_TYPE, nullptr);
    ck_assert(harness.process(combed) == combed);

    set_properties(harness.element(), {{"fill", "solid"}, {"regions", "0,1,20,5"}});
    const Picture out = harness.process(combed);
    for (int y = 0; y < height; y++) {
      const bool is_masked = y >= 1 && y <= 5;
      ck_assert(out.at(0, 3, y) == (is_masked ? 16 : combed.at(0, 3, y)));
      const int chroma_row = y / 4 * 2 + y % 2;
      if (is_masked && chroma_row < ceil_div(height, 2)) ck_assert(out.at(1, 3, chroma_row) == 128);
    }
  }
}

TEST(regions_may_have_spaces_decimals_and_spare_semicolons) {
  const blur::Regions clean = blur::parse_regions("1,2,30,40;-5,6,70,8,9,10");
  ck_assert_int_eq(clean.size(), 2);
  for (const char* text :
       {" 1, 2 ,30,40 ; -5,6, 70,8, 9,10 ; ", "1,2,30,40;\r\n\t-5,6,70,8,9,10\r\n",
        ";1.0,2,030,40.;;-5,6,70,8,9,10"}) {
    ck_assert_msg(blur::parse_regions(text) == clean, "%s", text);
  }
}

struct BadSetting {
  const char* property;
  std::string text;
  const char* message;
};

std::vector<BadSetting> bad_settings() {
  std::string too_many;
  for (int i = 0; i <= blur::kMaxRegionNumbers / 4; i++) too_many += "1,1,1,1;";
  return {
      {"regions", "1,2,3,4;5,6,abc,8", "regions at character 13, \"abc,8\": expected a number"},
      {"regions", "1,2,3,4; 5,6,7", "character 10, \"5,6,7\": this region has 3 numbers"},
      {"regions", "1,2,3,4,5,6,7", "has 7 numbers"},
      {"regions", "1,2,3,", "character 7, the end: expected a number"},
      {"regions", "1,2,3,4 5,6,7,8", "character 9, \"5,6,7,8\": expected a comma or a semicolon"},
      {"regions", "9,9,-3,4", "negative"},
      {"regions", "1,2,nan,4", "expected a number"},
      {"regions", "1,2,inf,4", "at most 1000000"},
      {"regions", "%s%n\xc3\xa9", "\"%s%n??\""},
      {"regions", too_many, "at most 50000 numbers"},
      {"regions-size", "1920", "regions-size at character 5, the end: expected an x"},
      {"regions-size", "0x10", "above 0"},
      {"regions-size", "16x9p", "expected nothing more"},
      {"roi-type", " ", "roi-type is empty"},
      {"kernel-size", "4", "Make it odd"}};
}

void expect_one_error(const std::vector<std::string>& errors, const BadSetting& bad) {
  ck_assert_msg(errors.size() == 1 && errors[0].find(bad.message) != std::string::npos,
                "wanted '%s', got '%s'", bad.message, errors.empty() ? "" : errors[0].c_str());
}

TEST(a_bad_setting_keeps_the_element_from_starting) {
  for (const BadSetting& bad : bad_settings()) {
    const Owned<GstElement> element = make_element({{bad.property, bad.text}});
    const Owned<GstBus> bus(gst_bus_new());
    gst_element_set_bus(element.get(), bus.get());
    ck_assert(gst_element_set_state(element.get(), GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE);
    expect_one_error(pop_messages(bus.get(), GST_MESSAGE_ERROR), bad);
    gst_element_set_state(element.get(), GST_STATE_NULL);
    gst_bus_set_flushing(bus.get(), TRUE);
  }
}

TEST(a_bad_setting_while_playing_lets_no_frame_out) {
  for (const BadSetting& bad : bad_settings()) {
    for (const char* sigma : {"0", "2"}) {
      Harness harness(Properties{{"sigma", sigma}});
      harness.process(noise());
      set_properties(harness.element(), {{bad.property, bad.text}});
      ck_assert(gst_harness_push(harness.get(), harness.buffer_of(noise()).release()) ==
                GST_FLOW_ERROR);
      ck_assert_int_eq(gst_harness_buffers_in_queue(harness.get()), 0);
      expect_one_error(harness.messages(GST_MESSAGE_ERROR), bad);
    }
  }
}

}  // namespace
}  // namespace cudafilters::test
