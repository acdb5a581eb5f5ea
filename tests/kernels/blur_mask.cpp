// Inside a mask the output must equal the whole-frame result, and outside it the input.
#include <random>
#include <utility>

#include "tests/reference/blur.h"
#include "tests/support/blur.h"
#include "tests/support/suite.h"

namespace cudafilters::test {
namespace {

using blur::Fill;
using blur::Params;
using blur::Point;
using blur::Regions;

Picture run(const Picture& picture, const Params& params, const Regions* regions = nullptr) {
  return blurred(picture, params, {backend_under_test()}, regions);
}

Picture noise(GstVideoFormat format, int width, int height) {
  return aligned(Picture::scene(format, width, height).with_noise(70));
}

using LumaMask = std::function<bool(int x, int y)>;

LumaMask mask_of(const Regions& regions, bool invert = false) {
  return [&regions, invert](int x, int y) {
    for (int i = 0; i < regions.size(); i++) {
      if (reference::covers(regions.corners(i), x, y)) return !invert;
    }
    return invert;
  };
}

// Returns `filtered` wherever any of a sample's luma pixels is in the mask, and `base` elsewhere.
Picture overlay(const Picture& base, const Picture& filtered, const LumaMask& mask) {
  const Image image = base.image();
  Picture result = base;
  result.fill([&](int component, int x, int y) {
    const bool is_chroma = component == 1 || component == 2;
    const int across = is_chroma ? 1 << image.chroma_shift_x : 1;
    const int down = is_chroma ? 1 << image.chroma_shift_y : 1;
    bool is_masked = false;
    for (int row = y * down; row < std::min((y + 1) * down, base.info().height); row++) {
      for (int column = x * across; column < std::min((x + 1) * across, base.info().width);
           column++)
        is_masked = is_masked || mask(column, row);
    }
    return (is_masked ? filtered : base).at(component, x, y);
  });
  return result;
}

void expect_masked(const Picture& picture, Params params, const Regions& regions) {
  const Picture actual = run(picture, params, &regions);
  const bool invert = std::exchange(params.invert, false);
  ck_assert_msg(actual == overlay(picture, run(picture, params), mask_of(regions, invert)) &&
                    actual.padding_is_untouched(),
                "%s, sigma %g, %d regions, invert %d, fill %d", picture.describe().c_str(),
                params.sigma, regions.size(), invert, static_cast<int>(params.fill));
}

// Rectangles and self-crossing polygons, some of which cross the edge or miss the frame.
Regions random_regions(std::mt19937& random, int count, Size frame, int most) {
  const auto below = [&](int limit) { return static_cast<double>(random() % limit); };
  Regions regions;
  for (int i = 0; i < count; i++) {
    const Point origin{below(frame.width + most) - most, below(frame.height + most) - most};
    std::vector<Point> points(3 + random() % 4);
    for (Point& point : points) point = {origin.x + 1 + below(most), origin.y + 1 + below(most)};
    if (random() % 2 == 0) {
      regions.add_rectangle(origin, points[0]);
    } else {
      regions.add_polygon(points);
    }
  }
  return regions;
}

TEST(random_masks_in_every_format_hold_the_whole_frame_result) {
  std::mt19937 random(1);
  for (const GstVideoFormat format : all_formats()) {
    for (Params params : {Params{.sigma = 2}, Params{.sigma = -3}, Params{.sigma = 11},
                          Params{.fill = Fill::kSolid, .fill_levels = {10, 200, 30, 140}}}) {
      const Size frame{60 + static_cast<int>(random() % 60), 40 + static_cast<int>(random() % 40)};
      params.invert = random() % 3 == 0;
      params.border = static_cast<blur::Border>(random() % 4);
      expect_masked(noise(format, frame.width, frame.height), params,
                    random_regions(random, static_cast<int>(random() % 6), frame, 60));
    }
  }
}

// A single rectangle is filtered straight into the output, so this tests the engines at any offset.
TEST(any_rectangle_holds_the_whole_frame_result) {
  std::mt19937 random(2);
  for (const GstVideoFormat format :
       {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_GRAY16_LE}) {
    const Picture picture = noise(format, 421, 203);
    for (const Params& params :
         {Params{.sigma = 5}, Params{.sigma = 9, .kernel_size = 61}, Params{.sigma = 6},
          Params{.sigma = 45}, Params{.sigma = 1, .sigma_y = 12}}) {
      const Picture whole = run(picture, params);
      for (int i = 0; i < 4; i++) {
        const auto below = [&](int limit) { return static_cast<double>(random() % limit); };
        const Point corner{below(421), below(203)};
        const int most = i == 0 ? 3 : 300;
        Regions regions;
        regions.add_rectangle(corner, {corner.x + 1 + below(most), corner.y + 1 + below(most)});
        ck_assert_msg(run(picture, params, &regions) == overlay(picture, whole, mask_of(regions)),
                      "%s, sigma %g, from %g,%g", picture.describe().c_str(), params.sigma,
                      corner.x, corner.y);
      }
    }
  }
}

TEST(there_may_be_a_thousand_regions) {
  std::mt19937 random(3);
  const Regions regions = random_regions(random, 1000, {160, 120}, 9);
  for (const bool invert : {false, true})
    expect_masked(noise(GST_VIDEO_FORMAT_NV12, 160, 120), {.sigma = 3, .invert = invert}, regions);
}

TEST(a_solid_fill_has_the_given_levels) {
  const Params params{.fill = Fill::kSolid, .fill_levels = {10, 200, 30, 140}};
  for (const GstVideoFormat format : all_formats()) {
    const Picture out = run(noise(format, 67, 5), params);
    const Image image = out.image();
    for (int i = 0; i < 4; i++) {
      for (int x = 0; x < image.planes[i].width; x++)
        ck_assert_int_eq(level_at(image, i, x, 1), params.fill_levels[i]);
    }
  }
}

TEST(winding_is_non_zero_and_each_regions_own) {
  const Picture picture = Picture::flat(GST_VIDEO_FORMAT_GRAY8, 40, 40, 9);
  // A five-pointed star, and two triangles that overlap and wind opposite ways.
  for (const char* text : {"20,0, 32,38, 0,14, 40,14, 8,38", "0,0,40,0,20,40; 0,0,20,40,40,0"}) {
    const Regions regions = blur::parse_regions(text);
    const Picture out = run(picture, {.fill = Fill::kSolid}, &regions);
    ck_assert(out.at(0, 20, 20) == 0 && out.at(0, 1, 30) == 9);
  }
}

TEST(relative_sigma_follows_each_regions_shorter_side) {
  const Picture picture = noise(GST_VIDEO_FORMAT_I420, 200, 120);
  const Params params{.sigma = 0.5, .kernel_size = 3, .relative_sigma = 0.125};
  // The first is the largest, so it wins where they overlap. The last one crosses the edge.
  const Regions all = blur::parse_regions("20,10,90,64; 100,60,16,40; 170,0,230,20,180,40");
  Picture expected = picture;
  for (const auto& [text, sigma] :
       {std::pair{"100,60,16,40", 2.0}, {"170,0,230,20,180,40", 5.0}, {"20,10,90,64", 8.0}}) {
    const Regions one = blur::parse_regions(text);
    expected = overlay(expected, run(picture, {.sigma = sigma}), mask_of(one));
  }
  ck_assert(run(picture, params, &all) == expected);

  const Picture by_frame = run(picture, {.sigma = 15});
  ck_assert(run(picture, params) == by_frame);
  ck_assert(run(picture, {.relative_sigma = 0.125, .invert = true}, &all) ==
            overlay(picture, by_frame, mask_of(all, true)));
}

TEST(a_mask_may_change_with_every_frame) {
  std::mt19937 random(4);
  const Picture picture = noise(GST_VIDEO_FORMAT_YUY2, 91, 60);
  const auto blurrer = blurrer_for(picture, {backend_under_test()});
  Regions regions;
  for (int i = 0; i < 40; i++) {
    if (random() % 2 == 0) regions = random_regions(random, 3, {91, 60}, 50);
    const Regions* mask = random() % 4 == 0 ? nullptr : &regions;
    const Params params{.relative_sigma = random() % 2 == 0 ? 0.2 : 0, .invert = random() % 3 == 0};
    ck_assert(blur_with(*blurrer, backend_under_test(), picture, params, mask) ==
              run(picture, params, mask));
  }
}

TEST(scaled_rectangles_round_outwards_and_whole_results_stay) {
  Regions scaled;
  scaled.add_scaled(blur::parse_regions("10,10,10,10; 3,6,9,3; 1,1,4,1,1,4"), {30, 30}, {100, 10});
  ck_assert(scaled == [] {
    Regions expected = blur::parse_regions("33,3,34,4; 10,2,30,1");
    expected.add_polygon(std::array{Point{100.0 / 30, 10.0 / 30}, Point{400.0 / 30, 10.0 / 30},
                                    Point{100.0 / 30, 40.0 / 30}});
    return expected;
  }());
}

}  // namespace
}  // namespace cudafilters::test
