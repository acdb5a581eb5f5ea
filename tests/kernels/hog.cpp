// A HOG back end against the plain reference.
#include "tests/support/hog.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/hog/cpu/blocks.h"
#include "kernels/hog/grouping.h"
#include "tests/reference/hog.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/suite.h"

namespace cudafilters::test {
namespace {

using hog::Detection;
using hog::Model;
using hog::Norm;
using hog::Params;
using hog::Search;
using hog::Variant;

constexpr GstVideoFormat kGrey = GST_VIDEO_FORMAT_GRAY8;
constexpr Params kOpenCv{.variant = Variant::kOpenCv};
constexpr std::array kStandard = {Params{}, kOpenCv, kDalalTriggs};

Picture noise(GstVideoFormat format, int width, int height, double sigma = 12) {
  return Picture::scene(format, width, height).with_noise(sigma);
}

void expect_like_reference(const Picture& picture, const Params& params) {
  const std::vector<float> actual = describe(picture, params, {backend_under_test()});
  const std::vector<double> expected = reference::describe(picture.image(), params);
  ck_assert_int_eq(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); i++) {
    if (std::abs(actual[i] - expected[i]) < 3e-5) continue;
    ck_abort_msg(
        "%s, variant %d, cell %d, block %d, bins %d, norm %d, gamma %d, signed %d: value %zu is "
        "%g, not %g",
        picture.describe().c_str(), static_cast<int>(params.variant), params.cell.width,
        params.block.width, params.bins, static_cast<int>(params.norm), params.gamma,
        params.is_signed, i, actual[i], expected[i]);
  }
}

void expect_like_reference(const Picture& picture, const Model& model, Search search) {
  search.hit_threshold = -HUGE_VAL;
  search.group_threshold = 0;
  std::vector<Detection> actual = detect(picture, model, search, {backend_under_test()});
  std::vector<Detection> expected = reference::score_windows(picture.image(), model, search);
  for (Detection& box : expected) {
    box.width = std::min(box.width, picture.info().width - box.x);
    box.height = std::min(box.height, picture.info().height - box.y);
  }
  const auto key = [](const Detection& box) {
    return std::tuple(box.x, box.y, box.width, box.height);
  };
  for (std::vector<Detection>* boxes : {&actual, &expected}) {
    std::sort(boxes->begin(), boxes->end(), [&](const Detection& a, const Detection& b) {
      return std::pair(key(a), a.score) < std::pair(key(b), b.score);
    });
  }
  ck_assert_int_eq(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); i++) {
    if (key(actual[i]) == key(expected[i]) && std::abs(actual[i].score - expected[i].score) < 1e-4)
      continue;
    ck_abort_msg("%s, window %dx%d, stride %d: %d,%d of width %d scores %g, not %g",
                 picture.describe().c_str(), model.window.width, model.window.height,
                 search.window_stride, actual[i].x, actual[i].y, actual[i].width, actual[i].score,
                 expected[i].score);
  }
}

// Too small a scratch would allocate in mid-stream, but only when a thread first meets such a row.
// That depends on scheduling, so the tests that count allocations seldom catch it.
TEST(a_workers_copy_of_the_scratch_has_room_for_a_row) {
  const hog::cpu::BlockScratch scratch(
      kDalalTriggs, hog::Tables(kDalalTriggs),
      hog::source_of(noise(kGrey, 64, 64).image(), Variant::kOpenCv));
  // A row of pixels lies in two rows of blocks, and counts in up to two cells of each.
  for (const auto& copy : std::vector(2, scratch)) ck_assert_uint_ge(copy.targets.capacity(), 4);
}

TEST(every_format_at_random_sizes_and_strides_is_like_the_reference) {
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (const GstVideoFormat format : all_formats()) {
    for (Params params : kStandard) {
      params.norm = static_cast<Norm>(below(4));
      const int width = 16 + below(140);
      expect_like_reference(noise(format, width, 16 + below(60)).with_padding(1 + below(8)),
                            params);
    }
  }
}

TEST(random_options_are_like_the_reference) {
  std::mt19937 random(2);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  constexpr std::array kFormats = {kGrey, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_GRAY16_LE};
  for (int i = 0; i < 80; i++) {
    Params params{.variant = static_cast<Variant>(below(2)),
                  .cell = {1 + below(11), 1 + below(11)},
                  .block = {1 + below(4), 1 + below(4)},
                  .bins = 1 + below(i % 8 == 0 ? hog::kMaxBins : 18),
                  .norm = static_cast<Norm>(below(4)),
                  .window_sigma = static_cast<float>(below(2) * 5),
                  .gamma = below(2) == 0,
                  .is_signed = below(2) == 0};
    params.stride = below(2) == 0 ? params.cell : Size{1 + below(20), 1 + below(20)};
    const int width = 20 + below(50);
    expect_like_reference(noise(kFormats[i % 3], width, 20 + below(50)), params);
  }
}

TEST(the_largest_geometry_is_like_the_reference) {
  constexpr Size kCell{hog::kMaxCellSide, 3};
  for (const Variant variant : {Variant::kSkimage, Variant::kOpenCv}) {
    expect_like_reference(noise(kGrey, 1200, 30),
                          {variant, kCell, {hog::kMaxBlockCells, hog::kMaxBlockCells}, kCell});
  }
}

TEST(frames_of_many_tiles_and_the_longest_sides_are_like_the_reference) {
  for (const Size size : {Size{1368, 600}, Size{kMaxImageSide, 16}, Size{17, kMaxImageSide}}) {
    for (const Params& params : {Params{}, kDalalTriggs})
      expect_like_reference(noise(kGrey, size.width, size.height), params);
  }
}

TEST(every_side_up_to_forty_is_like_the_reference) {
  for (int side = 1; side <= 40; side++) {
    for (const Params& params :
         {Params{}, kOpenCv, Params{.cell = {1, 1}, .block = {1, 1}, .stride = {1, 1}}}) {
      expect_like_reference(noise(kGrey, side, 24).with_padding(3), params);
      expect_like_reference(noise(kGrey, 24, side).with_padding(3), params);
    }
  }
}

// Flat areas leave bins empty, a step of one level gives a block a tiny norm, and pictures with few
// levels make the channels' gradients tie.
TEST(extreme_pictures_are_like_the_reference) {
  std::mt19937 random(3);
  const std::vector<std::function<double(int, int, int)>> patterns = {
      [](int, int, int) { return 77; },
      [](int, int x, int y) { return x == 20 && y == 13 ? 78 : 77; },
      [](int, int x, int y) { return x % 19 == 0 && y % 7 == 0 ? 1 : x / 2 % 2 * 255; },
      [&](int, int, int) { return random() % 2 * 255; },
      [&](int, int, int) { return random() % 4; }};
  for (const auto& pattern : patterns) {
    for (const GstVideoFormat format : {kGrey, GST_VIDEO_FORMAT_BGRx}) {
      Picture picture(format, 50, 41);
      picture.fill(pattern);
      for (const Params& params :
           {Params{}, Params{.norm = Norm::kL1Sqrt}, Params{.bins = 8}, kOpenCv, kDalalTriggs})
        expect_like_reference(picture, params);
    }
  }
}

// Each gradient is at the middle of a 3x3 patch. One in the wrong bin moves a value by far more
// than the tolerance.
TEST(every_gradient_of_bytes_falls_in_its_bin) {
  Picture picture(kGrey, 3 * 511 + 3, 3 * 511 + 3);
  picture.fill([](int, int x, int y) {
    const int dx = x / 3 - 255;
    const int dy = y / 3 - 255;
    if (y % 3 == 1 && x % 3 != 1) return x % 3 == 2 ? std::max(dx, 0) : std::max(-dx, 0);
    if (x % 3 == 1 && y % 3 != 1) return y % 3 == 2 ? std::max(dy, 0) : std::max(-dy, 0);
    return 0;
  });
  expect_like_reference(picture, Params{});
}

TEST(the_bytes_depend_on_neither_the_run_nor_the_threads) {
  const Picture picture = noise(GST_VIDEO_FORMAT_RGB, 200, 300);
  for (const Params& params : {Params{}, kDalalTriggs, Params{.bins = 12}})
    ck_assert(describe(picture, params, {backend_under_test(), 1}) ==
              describe(picture, params, {backend_under_test()}));
  const Model model = random_model({48, 96});
  const Search search{.scale_step = 1.3, .hit_threshold = -0.5};
  const std::vector<Detection> found = detect(picture, model, search, {backend_under_test(), 1});
  ck_assert(!found.empty() && found == detect(picture, model, search, {backend_under_test()}));
}

TEST(every_window_of_every_scale_scores_as_in_the_reference) {
  for (const GstVideoFormat format :
       {kGrey, GST_VIDEO_FORMAT_YUY2, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_P010_10LE,
        GST_VIDEO_FORMAT_GBR, GST_VIDEO_FORMAT_RGBA64_LE})
    expect_like_reference(noise(format, 231, 290).with_padding(2), random_model({64, 128}),
                          {.scale_step = 1.25});
  for (const Size window : {Size{48, 96}, Size{64, 64}, Size{72, 136}, Size{16, 16}}) {
    for (const int stride : {4, 8, 12})
      expect_like_reference(noise(kGrey, 101, 150), random_model(window),
                            {.scale_step = 1.1, .window_stride = stride});
  }
}

TEST(models_of_any_geometry_score_as_in_the_reference) {
  const Params odd{.variant = Variant::kOpenCv,
                   .cell = {5, 7},
                   .block = {3, 1},
                   .stride = {10, 7},
                   .bins = 7,
                   .clip = 0.3F,
                   .window_sigma = 3,
                   .is_signed = true};
  expect_like_reference(noise(GST_VIDEO_FORMAT_RGB, 90, 80), random_model({35, 28}, odd),
                        {.scale_step = 1.5, .window_stride = 5});
  // This has more pyramid levels than one batch holds.
  Model deep = random_model({16, 24});
  deep.max_levels = 70;
  expect_like_reference(noise(kGrey, 50, 60), deep, {.scale_step = 1.01});
}

TEST(a_frame_that_barely_holds_a_window_or_holds_none_is_searched_safely) {
  for (const Size size :
       {Size{77, 101}, Size{15, 15}, Size{1, 1}, Size{64, 128}, Size{63, 400}, Size{67, 131}})
    expect_like_reference(noise(kGrey, size.width, size.height), random_model({64, 128}),
                          {.window_stride = 4});
}

TEST(a_search_may_change_with_every_frame) {
  const Picture picture = noise(kGrey, 150, 160);
  const Model model = random_model({48, 96});
  const Resident in(picture, backend_under_test());
  const auto detector = make_detector(in.image(), model, {backend_under_test()});
  for (const Search& search : {Search{1.2, 4, -1, 0}, Search{1.2, 8, -0.4, 1}, Search{1, 8, -1, 0},
                               Search{1.2, 8, 99, 2}}) {
    const std::span<const Detection> found = detector->detect(in.image(), search, nullptr);
    ck_assert(std::vector(found.begin(), found.end()) ==
              detect(picture, model, search, {backend_under_test()}));
    ck_assert(found.empty() == (search.hit_threshold == 99));
    ck_assert(found.empty() || found.back().score >= search.hit_threshold);
  }
}

TEST(groups_are_means_with_the_best_score_and_suppress_weak_ones_within) {
  std::vector<Detection> boxes = {
      {100, 100, 64, 128, 0.5F}, {104, 100, 64, 128, 2}, {120, 104, 64, 128, 1},
      {108, 96, 68, 136, 0.1F},  {120, 140, 20, 40, 9},  {121, 140, 20, 40, 9},
      {122, 140, 20, 40, 9},     {400, 0, 64, 128, 9},   {401, 0, 64, 128, 9}};
  hog::Grouper().group(boxes, 2);
  ck_assert(boxes == (std::vector<Detection>{{108, 100, 65, 130, 2}}));
}

TEST(too_many_hits_and_too_large_a_descriptor_are_refused) {
  const auto message_of = [](const auto& work) -> std::string {
    try {
      work();
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  ck_assert(message_of([] {
              detect(noise(kGrey, 530, 530), random_model({16, 16}), {1, 1, -9, 0},
                     {backend_under_test()});
            }).starts_with("More than 250000"));
  ck_assert(message_of([] {
              describe(Picture(kGrey, 400, 400),
                       {.cell = {1, 1}, .block = {8, 8}, .stride = {1, 1}, .bins = 90},
                       {backend_under_test()});
            }).starts_with("A frame's descriptor would take 3393 MiB"));
}

TEST(glyphs_run_along_edges_in_every_format) {
  for (const GstVideoFormat format : all_formats()) {
    for (const bool is_vertical : {true, false}) {
      Picture ramp(format, 43, 35, 2);
      ramp.fill([&](int, int x, int y) { return 5 * (is_vertical ? x : y); });
      const Resident in(ramp, backend_under_test());
      const Resident canvas(Picture::flat(format, 43, 35, 0).with_padding(2), backend_under_test());
      const Params params{.variant = is_vertical ? Variant::kOpenCv : Variant::kSkimage};
      ResidentArray<float> descriptor(params.descriptor_floats({43, 35}), 0, backend_under_test());
      const auto describer = make_describer(in.image(), params, {backend_under_test()});
      describer->describe(in.image(), descriptor.data(), nullptr);
      describer->draw_glyphs(descriptor.data(), canvas.image(), in.image().sample.highest(),
                             nullptr);
      const Picture out = canvas.fetch();
      // The last whole cell has its middle at 36,28.
      ck_assert((out.at(0, 36, 26) > 100) == is_vertical &&
                (out.at(0, 34, 28) > 100) != is_vertical);
      ck_assert(out.at(0, 34, 26) == 0 && out.at(0, 42, 28) == 0 && out.padding_is_untouched());
    }
  }
}

TEST_IF(backend_under_test() == Backend::Kind::kCpu, every_instruction_set_is_like_the_reference) {
  const Picture picture = noise(GST_VIDEO_FORMAT_RGB, 150, 140);
  in_every_instruction_set([&] {
    for (const Params& params : kStandard) expect_like_reference(picture, params);
    expect_like_reference(picture, random_model({48, 96}), {.scale_step = 1.3});
  });
}

}  // namespace
}  // namespace cudafilters::test
