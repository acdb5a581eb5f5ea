// cudabm3d's own properties, and how it treats a stream.
#include "tests/support/bm3d.h"

#include <cmath>

#include "tests/support/rig.h"

namespace cudafilters::test {
namespace {

using bm3d::Preset;

Picture by_kernels(const Picture& noisy, const bm3d::Params& params,
                   Preset preset = Preset::kBalanced) {
  return denoise(noisy, params, preset, {backend_under_test()});
}

Picture noisy_frame(int height = 80, double sigma = 15) {
  return Picture::scene(GST_VIDEO_FORMAT_NV12, 112, height).with_noise(sigma);
}

double read_double(GstElement* element, const char* name) {
  double value = 0;
  g_object_get(element, name, &value, nullptr);
  return value;
}

TEST(each_property_reaches_the_kernels_while_playing) {
  const Picture noisy = noisy_frame();
  Rig rig({});
  bm3d::Params params;
  const auto expect_after = [&](const Properties& change, Preset preset = Preset::kBalanced) {
    set_properties(rig.element(), change);
    ck_assert(rig.process(noisy) == by_kernels(noisy, params, preset));
  };
  expect_after({});
  params.sigma = 12.5;
  expect_after({{"sigma", "12.5"}});
  params.chroma_sigma = 30;
  expect_after({{"chroma-sigma", "30"}});
  params.strength = 1.5;
  expect_after({{"strength", "1.5"}});
  params.estimate = bm3d::Estimate::kBasic;
  expect_after({{"estimate", "basic"}});
  params.view = bm3d::View::kSplit;
  expect_after({{"view", "split"}});
  params.view = bm3d::View::kNoise;
  expect_after({{"view", "noise"}, {"preset", "fast"}}, Preset::kFast);
}

TEST(properties_read_back_exactly) {
  const Owned<GstElement> element = make_element({{"strength", "1.1"}});
  ck_assert(read_double(element.get(), "sigma") == -1 &&
            read_double(element.get(), "chroma-sigma") == -1);
  ck_assert(read_double(element.get(), "strength") == 1.1);
}

TEST(measured_sigma_is_the_level_in_use) {
  const Picture noisy = Picture::flat(GST_VIDEO_FORMAT_NV12, 320, 240, 100).with_noise(12);
  Rig rig({}, memory_under_test(), Memory::kSystem);
  const auto level_with = [&](const Properties& change) {
    set_properties(rig.element(), change);
    rig.process(noisy);
    return read_double(rig.element(), "measured-sigma");
  };
  ck_assert(std::abs(level_with({}) - 12) < 0.3);
  ck_assert(level_with({{"sigma", "7"}, {"strength", "2"}}) == 14);
  ck_assert(level_with({{"sigma", "0"}}) == 0);

  rig.interlace_mode = GST_VIDEO_INTERLACE_MODE_MIXED;
  ck_assert(level_with({{"sigma", "3"}}) == 6);
  set_properties(rig.element(), {{"sigma", "4"}});
  Owned<GstBuffer> interlaced = rig.buffer_of(noisy);
  GST_BUFFER_FLAG_SET(interlaced.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
  rig.process(std::move(interlaced));
  ck_assert(read_double(rig.element(), "measured-sigma") == 8);
}

TEST(with_nothing_removed_the_noise_view_is_grey) {
  const Picture noisy = noisy_frame();
  ck_assert(Rig({{"sigma", "0"}, {"view", "noise"}}).process(noisy) ==
            Picture::flat(GST_VIDEO_FORMAT_NV12, 112, 80, 128));
}

TEST(a_scene_cut_leaves_no_trace_and_no_frame_is_held_back) {
  const Picture before = Picture::flat(GST_VIDEO_FORMAT_NV12, 112, 80, 230).with_noise(15);
  const Picture after = noisy_frame();
  Rig rig(Properties{{"sigma", "15"}});
  ck_assert(rig.process(before) == by_kernels(before, {.sigma = 15}));
  ck_assert(rig.process(after) == by_kernels(after, {.sigma = 15}));
}

Picture field_by_field(const Picture& noisy) {
  Picture result = noisy;
  for (const int parity : {0, 1}) {
    const Image field = noisy.image().part(static_cast<Part>(parity));
    Picture alone(GST_VIDEO_FORMAT_NV12, field.planes[0].width, field.planes[0].height);
    alone.fill([&](int component, int x, int y) { return field.planes[component].at(x, y); });
    const Picture denoised = by_kernels(alone, {.sigma = 15});
    result.fill([&](int component, int x, int y) {
      return y % 2 == parity ? denoised.image().planes[component].at(x, y / 2)
                             : result.image().planes[component].at(x, y);
    });
  }
  return result;
}

TEST(interlaced_frames_are_denoised_field_by_field) {
  const Picture noisy = noisy_frame();
  Rig rig(Properties{{"sigma", "15"}});
  rig.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  ck_assert(rig.process(noisy) == field_by_field(noisy));
  for (int height = 1; height <= 7; height++) {
    const Picture flat = Picture::flat(GST_VIDEO_FORMAT_NV12, 20, height, 77);
    ck_assert_msg(rig.process(flat) == flat, "%d rows", height);
  }

  rig.interlace_mode = GST_VIDEO_INTERLACE_MODE_MIXED;
  ck_assert(rig.process(noisy) == by_kernels(noisy, {.sigma = 15}));
  Owned<GstBuffer> flagged = rig.buffer_of(noisy);
  GST_BUFFER_FLAG_SET(flagged.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
  ck_assert(read_picture(rig.process(std::move(flagged)).get(), noisy) == field_by_field(noisy));
}

}  // namespace
}  // namespace cudafilters::test
