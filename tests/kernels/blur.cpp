// A back end's whole-frame blur against the plain reference.
#include "tests/support/blur.h"

#include <cmath>
#include <random>

#include "tests/reference/blur.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/suite.h"

namespace cudafilters::test {
namespace {

using blur::Border;
using blur::Params;

constexpr std::array kBorders = {Border::kReflect101, Border::kReflect, Border::kReplicate,
                                 Border::kConstant};
constexpr GstVideoFormat kGrey = GST_VIDEO_FORMAT_GRAY8;
constexpr GstVideoFormat kGrey16 = GST_VIDEO_FORMAT_GRAY16_LE;

Picture run(const Picture& picture, const Params& params) {
  return blurred(picture, params, {backend_under_test()});
}

Picture noise(GstVideoFormat format, int width, int height) {
  return Picture::scene(format, width, height).with_noise(70);
}

void expect_plane_like_reference(const Image& in, const Image& out, int plane, const Params& params,
                                 Field field, const std::string& name) {
  const auto [levels, is_exact] = reference::blur_plane(in, plane, params, field);
  // Rounding accounts for 0.5 of the tolerance. In 16 bits, the rest allows for single precision.
  const double tolerance = in.sample.bits == 16 ? 0.75 : 0.65;
  const int width = in.planes[plane].width;
  for (int i = 0; i < static_cast<int>(levels.size()); i++) {
    const int level = level_at(out, plane, i % width, i / width);
    if (is_exact ? level == std::floor(levels[i] + 0.5) : std::abs(level - levels[i]) <= tolerance)
      continue;
    ck_abort_msg("%s, sigma %g and %g, size %d, border %d: plane %d at %d,%d is %d, not %.3f",
                 name.c_str(), params.sigma, params.sigma_y, params.kernel_size,
                 static_cast<int>(params.border), plane, i % width, i / width, level, levels[i]);
  }
}

void expect_like_reference(const Picture& in, const Picture& out, const Params& params,
                           Field field = Field::kFrame) {
  const Image image = in.image().field(field);
  for (int plane = 0; plane < 4; plane++) {
    if (image.planes[plane].empty()) continue;
    expect_plane_like_reference(image, out.image().field(field), plane, params, field,
                                in.describe());
  }
  // This also finds stray bits under or over a 10-bit sample.
  ck_assert_msg(out.padding_is_untouched(), "%s: wrote outside the samples", in.describe().c_str());
}

void expect_like_reference(const Picture& picture, const Params& params) {
  expect_like_reference(picture, run(picture, params), params);
}

// These settings reach every code path: integer, direct, sharpening and resampled.
const std::vector<Params>& every_kind() {
  static const std::vector<Params> kinds = {{.sigma = 1.2},
                                            {.sigma = 0, .kernel_size = 5},
                                            {.sigma = 4.7, .sigma_y = 0.8},
                                            {.sigma = 0, .sigma_y = 3},
                                            {.sigma = -1.2},
                                            {.sigma = 30, .kernel_size = 127},
                                            {.sigma = 5.5},
                                            {.sigma = 21},
                                            {.sigma = 19, .sigma_y = 1.5},
                                            {.sigma = 0, .sigma_y = 130}};
  return kinds;
}

TEST(every_format_at_random_sizes_strides_and_borders_is_like_the_reference) {
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (const GstVideoFormat format : all_formats()) {
    for (Params params : every_kind()) {
      params.border = kBorders[below(4)];
      const int limit = below(3) == 0 ? 12 : 150;
      const int width = 1 + below(limit);
      const Picture picture = noise(format, width, 1 + below(limit));
      const int padding = (1 + below(7)) * picture.image().sample.bytes();
      expect_like_reference(below(2) == 0 ? aligned(picture) : picture.with_padding(padding),
                            params);
    }
  }
}

TEST(every_short_kernel_is_exact_for_every_channel_count_and_border) {
  for (const GstVideoFormat format :
       {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_RGBA}) {
    for (int size = 1; size <= 31; size += 2) {
      const Picture picture = aligned(noise(format, 165 + 3 * size, 130 + size));
      expect_like_reference(picture, {.sigma = size % 3 == 0 ? 0.4 * size : 0,
                                      .kernel_size = size,
                                      .border = kBorders[size / 2 % 4]});
    }
  }
}

TEST(frames_of_many_tiles_are_like_the_reference) {
  for (const GstVideoFormat format : {kGrey, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_P010_10LE}) {
    const Picture picture = aligned(noise(format, format == kGrey ? 2049 : 683, 199));
    for (const Params& params : every_kind()) expect_like_reference(picture, params);
  }
}

TEST(the_longest_sides_are_like_the_reference) {
  for (const Size size : {Size{kMaxImageSide, 3}, Size{3, kMaxImageSide}}) {
    const Picture picture = aligned(noise(kGrey, size.width, size.height));
    for (const Params& params : every_kind()) expect_like_reference(picture, params);
  }
}

TEST(sides_shorter_than_the_kernel_reflect_repeatedly) {
  for (const Border border : kBorders) {
    for (const Size size : {Size{1, 1}, Size{1, 9}, Size{2, 3}, Size{5, 1}, Size{17, 16}}) {
      const Picture picture = aligned(noise(GST_VIDEO_FORMAT_RGB, size.width, size.height));
      for (const double sigma : {5.0, -20.0, 500.0})
        expect_like_reference(picture, {.sigma = sigma, .border = border});
    }
  }
}

// Full contrast takes the sums to their limits, and stripes would show any aliasing from
// resampling.
TEST(steps_and_stripes_are_the_exact_gaussian) {
  for (const GstVideoFormat format : {kGrey, kGrey16}) {
    for (const double sigma : {5.0, 5.5, 6.2, 7.5, 50.0, 250.0}) {
      Picture picture(format, 20 + static_cast<int>(3 * sigma), 40, 16, 16);
      const int width = picture.info().width;
      for (const int period : {width, 2 * static_cast<int>(sigma / 1.25), 2}) {
        picture.fill(
            [&](int, int x, int y) { return (x + y / 20) % period < period / 2 ? 0 : 255; });
        expect_like_reference(picture, {.sigma = sigma});
      }
    }
  }
}

TEST(flat_pictures_stay_flat) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_AYUV, kGrey16, GST_VIDEO_FORMAT_I420_10LE}) {
    for (const Size size : {Size{1, 1}, Size{78, 3}, Size{64, 48}}) {
      for (const int level : {0, 77, 255}) {
        const Picture flat = Picture::flat(format, size.width, size.height, level);
        for (const double sigma : {-20.0, 1.2, 5.0, 20.0, 500.0}) {
          ck_assert_msg(run(flat, {.sigma = sigma}) == flat, "%s, level %d, sigma %g",
                        flat.describe().c_str(), level, sigma);
        }
      }
    }
  }
}

TEST(a_vanishing_sigma_gives_the_input) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_YUY2, GST_VIDEO_FORMAT_P016_LE}) {
    const Picture picture = noise(format, 37, 21);
    for (const double sigma : {1e-300, 1e-30, 0.02, -1e-30, -0.02}) {
      for (const int size : {0, 5, 127})
        ck_assert(run(picture, {.sigma = sigma, .kernel_size = size}) == picture);
    }
  }
}

TEST(the_classic_kernel_is_1_4_6_4_1) {
  Picture point(kGrey, 9, 9);
  point.fill([](int, int x, int y) { return x == 4 && y == 4 ? 255 : 0; });
  const Picture out = run(point, {.sigma = 0, .kernel_size = 5});
  constexpr std::array kWeights = {0, 0, 1, 4, 6, 4, 1, 0, 0};
  for (int y = 0; y < 9; y++) {
    for (int x = 0; x < 9; x++)
      ck_assert_int_eq(out.at(0, x, y), (255 * kWeights[x] * kWeights[y] + 128) / 256);
  }
}

TEST(a_field_gets_the_same_blur_in_the_frames_terms) {
  const Picture picture = aligned(noise(GST_VIDEO_FORMAT_NV12, 70, 54));
  for (const Params& params : every_kind()) {
    const Resident in(picture, backend_under_test());
    const Resident out(picture.blank(), backend_under_test());
    for (const Field field : {Field::kTop, Field::kBottom}) {
      blurrer_for(picture, {backend_under_test()}, field)
          ->blur(in.image().field(field), out.image().field(field), params, nullptr, nullptr);
      expect_like_reference(picture, out.fetch(), params, field);
    }
  }
}

TEST(settings_may_change_with_every_frame) {
  const Picture picture = aligned(noise(GST_VIDEO_FORMAT_UYVY, 90, 70));
  const auto blurrer = blurrer_for(picture, {backend_under_test()});
  std::mt19937 random(2);
  for (int i = 0; i < 40; i++) {
    Params params = every_kind()[random() % every_kind().size()];
    params.border = kBorders[random() % 2];
    ck_assert(blur_with(*blurrer, backend_under_test(), picture, params) == run(picture, params));
  }
}

TEST_IF(backend_under_test() == Backend::Kind::kCpu, any_thread_count_gives_the_same_bytes) {
  const Picture picture = noise(GST_VIDEO_FORMAT_NV12, 300, 410);
  for (const Params& params : every_kind())
    ck_assert(blurred(picture, params, {.threads = 1}) == blurred(picture, params, {}));
}

TEST_IF(backend_under_test() == Backend::Kind::kCpu, every_instruction_set_is_like_the_reference) {
  in_every_instruction_set([&] {
    for (const GstVideoFormat format : {GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_P010_10LE}) {
      // An odd stride leaves 16-bit samples at odd addresses.
      const Picture picture = noise(format, 75, 41).with_padding(3);
      for (const Params& params : every_kind()) expect_like_reference(picture, params);
    }
  });
}

}  // namespace
}  // namespace cudafilters::test
