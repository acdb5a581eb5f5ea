// A BM3D back end against the plain reference, and the properties that any denoiser must have.
#include "tests/support/bm3d.h"

#include <hwy/targets.h>

#include <cmath>
#include <map>
#include <random>

#include "kernels/bm3d/grid.h"
#include "tests/reference/bm3d.h"
#include "tests/support/suite.h"

namespace cudafilters::test {
namespace {

using bm3d::Estimate;
using bm3d::Params;
using bm3d::Preset;
using bm3d::View;

constexpr std::array kPresets = {Preset::kFast, Preset::kBalanced};
constexpr GstVideoFormat kGrey = GST_VIDEO_FORMAT_GRAY8;

Picture run(const Picture& noisy, const Params& params, Preset preset = Preset::kBalanced) {
  return denoise(noisy, params, preset, {backend_under_test()});
}

Picture run_reference(const Picture& noisy, const Params& params, Preset preset) {
  Picture out = noisy.blank();
  reference::denoise(noisy.image(), out.image(), preset, params);
  return out;
}

float measure(const Picture& noisy, float strength = 1) {
  const auto denoiser = make_denoiser(noisy.image(), Preset::kFast, {backend_under_test()});
  denoise_with(*denoiser, backend_under_test(), noisy, {.strength = strength});
  return denoiser->luma_sigma();
}

// Rounding moves a few samples by a level, and now and then a coefficient across the threshold.
void expect_like(const Picture& actual, const Picture& expected, const Params& params,
                 Preset preset) {
  constexpr double kAgreement = 52;  // dB
  ck_assert_msg(psnr(actual, expected) >= kAgreement,
                "%s, sigma %g, preset %d, estimate %d: %.1f dB from the reference",
                actual.describe().c_str(), params.sigma, static_cast<int>(preset),
                static_cast<int>(params.estimate), psnr(actual, expected));
  ck_assert_msg(mean_squared_error(actual.image().planes[Image::kAlpha],
                                   expected.image().planes[Image::kAlpha]) == 0,
                "%s: alpha changed", actual.describe().c_str());
  ck_assert_msg(actual.padding_is_untouched(), "%s: wrote outside the planes",
                actual.describe().c_str());
}

void expect_like_reference(const Picture& noisy, const Params& params, Preset preset) {
  expect_like(run(noisy, params, preset), run_reference(noisy, params, preset), params, preset);
}

Plane part_of(Plane plane, int x, int y, int width, int height) {
  return {&plane.at(x, y), plane.stride, plane.step, width, height};
}

TEST(quality_is_within_a_twentieth_of_a_decibel_of_the_reference) {
  const Picture clean = Picture::scene(kGrey, 211, 157);
  for (const float sigma : {2.0F, 25.0F, 75.0F}) {
    const Picture noisy = clean.with_noise(sigma);
    for (const Preset preset : kPresets) {
      for (const Estimate estimate : {Estimate::kBasic, Estimate::kFinal}) {
        const Params params{.sigma = sigma, .estimate = estimate};
        const Picture actual = run(noisy, params, preset);
        const Picture expected = run_reference(noisy, params, preset);
        expect_like(actual, expected, params, preset);
        ck_assert_msg(std::abs(psnr(actual, clean) - psnr(expected, clean)) < 0.05,
                      "sigma %g: %.3f dB, and the reference %.3f", sigma, psnr(actual, clean),
                      psnr(expected, clean));
        ck_assert(psnr(actual, clean) > psnr(noisy, clean) + 4);
      }
    }
  }
}

TEST(every_format_at_random_sizes_and_strides_is_like_the_reference) {
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (const GstVideoFormat format : all_formats()) {
    for (const unsigned limit : {14, 40, 130}) {
      const Params params{.sigma = static_cast<float>(5 + below(30)),
                          .chroma_sigma = static_cast<float>(below(2) == 0 ? -1 : 5 + below(30))};
      const int width = 1 + below(limit);
      const int height = 1 + below(limit);
      const Picture noisy = Picture::scene(format, width, height).with_noise(params.sigma);
      const int padding = 1 + below(8);
      expect_like_reference(noisy.with_padding(padding), params, kPresets[below(2)]);
    }
  }
}

// These reach the bounds of the keys, of half precision and of the sums, and tie every distance.
TEST(extreme_pictures_are_like_the_reference) {
  std::mt19937 random(2);
  const std::vector<std::function<double(int, int, int)>> patterns = {
      [](int, int x, int y) { return (x + y) % 2 * 255; },
      [](int, int x, int) { return x < 35 ? 0 : 255; },
      [](int, int x, int y) { return x == 30 && y == 20 ? 255 : 0; },
      [&](int, int, int) { return random() % 2 * 255; },
      [&](int component, int, int) { return component == 0 ? 255 : random() % 256; }};
  for (const auto& pattern : patterns) {
    for (const GstVideoFormat format : {GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_RGB}) {
      Picture picture(format, 69, 53, 3);
      picture.fill(pattern);
      for (const float sigma : {0.1F, 25.0F, 255.0F}) {
        expect_like_reference(picture, {.sigma = sigma}, Preset::kBalanced);
      }
    }
  }
}

TEST(every_instruction_set_is_like_the_reference) {
  const Picture noisy =
      Picture::scene(GST_VIDEO_FORMAT_NV12, 101, 75).with_noise(20).with_padding(3);
  const Params params{.sigma = 20};
  const Picture expected = run_reference(noisy, params, Preset::kBalanced);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    expect_like(denoise(noisy, params, Preset::kBalanced, {}), expected, params, Preset::kBalanced);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(flat_pictures_are_unchanged) {
  for (const GstVideoFormat format : {kGrey, GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGB}) {
    for (const int level : {0, 77, 255}) {
      const Picture flat = Picture::flat(format, 720, 480, level);
      for (const Preset preset : kPresets) {
        for (const float sigma : {-1.0F, 0.1F, 25.0F, 255.0F}) {
          ck_assert_msg(run(flat, {.sigma = sigma}, preset) == flat, "%s, level %d, sigma %g",
                        flat.describe().c_str(), level, sigma);
        }
      }
    }
  }
}

TEST(one_white_pixel_leaves_no_blocks) {
  Picture picture(kGrey, 96, 96);
  picture.fill([](int, int x, int y) { return x == 50 && y == 40 ? 255 : 0; });
  const Picture out = run(picture, {.sigma = 10});
  const Plane plane = out.image().planes[0];
  ck_assert_int_gt(plane.at(50, 40), 128);
  plane.at(50, 40) = 0;
  ck_assert_int_le(*std::max_element(out.bytes().begin(), out.bytes().end()), 3);
}

TEST(every_window_lies_in_its_tile_and_holds_its_references) {
  for (int step = bm3d::kMinStep; step <= bm3d::kBlock; step++) {
    for (int samples = 1; samples <= 300; samples++) {
      const bm3d::Axis axis(samples, step);
      ck_assert_int_eq(axis.reference(axis.references - 1), axis.size - bm3d::kBlock);
      for (int i = 0; i < axis.cells * bm3d::kCellSide; i++) {
        const int cell = i / bm3d::kCellSide;
        const int offset = axis.reference(i) - axis.window(cell);
        ck_assert_msg(offset >= 0 && offset < bm3d::kWindow && axis.window(cell) % 2 == 0 &&
                          axis.window(cell + 1) - axis.window(cell) <= bm3d::kCellSide * step,
                      "%d samples, step %d, reference %d", samples, step, i);
      }
    }
  }
}

// The squared error of the outermost two rows and columns, and of the rest.
struct EdgeErrors {
  double edge = 0, middle = 0;

  void add(const Picture& out, const Picture& clean) {
    const auto error = [&](int x, int y, int width, int height) {
      return mean_squared_error(part_of(out.image().planes[0], x, y, width, height),
                                part_of(clean.image().planes[0], x, y, width, height));
    };
    const int width = out.info().width;
    const int height = out.info().height;
    edge += std::max({error(0, 0, width, 2), error(0, height - 2, width, 2), error(0, 0, 2, height),
                      error(width - 2, 0, 2, height)});
    middle += error(2, 2, width - 4, height - 4);
  }
};

TEST(every_width_and_height_up_to_200_is_cleaned_to_its_edges) {
  constexpr double kSigma = 20;
  for (int side = 1; side <= 200; side++) {
    // Each width meets one height, and 73 is coprime with 200.
    const int height = side * 73 % 200 + 1;
    const Picture clean = Picture::flat(GST_VIDEO_FORMAT_I420, side, height, 120).with_padding(1);
    for (const Preset preset : kPresets) {
      const Picture out = run(clean.with_noise(kSigma, side), {.sigma = kSigma}, preset);
      ck_assert_msg(out.padding_is_untouched(), "%s", out.describe().c_str());
      if (std::min(side, height) < 16) continue;
      EdgeErrors errors;
      errors.add(out, clean);
      ck_assert_msg(errors.edge < kSigma * kSigma / 16, "%s: %.1f at an edge, %.1f in the middle",
                    out.describe().c_str(), errors.edge, errors.middle);
    }
  }
}

TEST(a_large_odd_frame_is_cleaned_to_its_edges) {
  Picture clean(kGrey, 4231, 3051, 1);
  clean.fill([](int, int x, int y) { return 128 + 60 * std::sin(x * 0.1) * std::sin(y * 0.07); });
  const Picture out = run(clean.with_noise(20), {.sigma = 20});
  // Fewer blocks overlap at an edge, so the worst of the four keeps about twice the error.
  EdgeErrors errors;
  errors.add(out, clean);
  ck_assert(out.padding_is_untouched());
  ck_assert_msg(errors.middle < 20 && errors.edge < 2.5 * errors.middle,
                "%.1f at an edge, %.1f in the middle", errors.edge, errors.middle);
}

TEST(the_longest_sides_work) {
  for (const auto& [width, height] : {std::pair{kMaxImageSide, 24}, std::pair{24, kMaxImageSide}}) {
    const Picture clean = Picture::scene(GST_VIDEO_FORMAT_NV12, width, height);
    const Picture noisy = clean.with_noise(20);
    ck_assert(psnr(run(noisy, {.sigma = 20}), clean) > psnr(noisy, clean) + 8);
  }
}

TEST(a_noisy_ramp_shows_no_grid) {
  Picture clean(kGrey, 672, 672);
  clean.fill([](int, int x, int y) { return 60 + (x + y) * 0.1; });
  for (const auto& [preset, step] :
       {std::pair{Preset::kFast, 7}, std::pair{Preset::kBalanced, 4}}) {
    const Picture out = run(clean.with_noise(25), {.sigma = 25}, preset);
    const Plane plane = out.image().planes[0];
    // A grid shows as larger jumps between neighbours at some phase of the cells.
    std::vector<double> jumps(static_cast<size_t>(step) * bm3d::kCellSide);
    for (int y = 0; y < plane.height; y++) {
      for (int x = 56; x < plane.width - 56; x++) {
        jumps[x % jumps.size()] += std::abs(plane.at(x, y) - plane.at(x - 1, y)) +
                                   std::abs(plane.at(y, x) - plane.at(y, x - 1));
      }
    }
    const auto [least, most] = std::minmax_element(jumps.begin(), jumps.end());
    ck_assert_msg(*most < 1.5 * *least, "step %d: jumps differ by %.2f", step, *most / *least);
  }
}

TEST(the_bytes_depend_on_neither_threads_nor_earlier_frames) {
  const Picture noisy = Picture::scene(GST_VIDEO_FORMAT_NV12, 333, 251).with_noise(25);
  const Picture other = Picture::flat(GST_VIDEO_FORMAT_NV12, 333, 251, 30).with_noise(50);
  const Picture expected = denoise(noisy, {}, Preset::kBalanced, {backend_under_test(), 1});
  for (const int threads : {0, 1, 2, 7}) {
    const auto denoiser =
        make_denoiser(noisy.image(), Preset::kBalanced, {backend_under_test(), threads});
    for (const Params& before : {Params{.estimate = Estimate::kBasic}, Params{.sigma = 0},
                                 Params{.sigma = 9, .chroma_sigma = 0}}) {
      denoise_with(*denoiser, backend_under_test(), other, before);
      ck_assert_msg(denoise_with(*denoiser, backend_under_test(), noisy, {}) == expected,
                    "%d threads", threads);
    }
  }
}

TEST(a_level_of_zero_leaves_its_planes_alone) {
  const Picture noisy = Picture::scene(GST_VIDEO_FORMAT_I420, 96, 80).with_noise(15);
  const auto changed = [&](const Params& params, int plane) {
    return mean_squared_error(run(noisy, params).image().planes[plane],
                              noisy.image().planes[plane]) > 0;
  };
  ck_assert(!changed({.sigma = 0, .chroma_sigma = 15}, 0) &&
            changed({.sigma = 0, .chroma_sigma = 15}, 2));
  ck_assert(changed({.sigma = 15, .chroma_sigma = 0}, 0) &&
            !changed({.sigma = 15, .chroma_sigma = 0}, 1));
  ck_assert(changed({.chroma_sigma = 0}, 0) && !changed({.chroma_sigma = 0}, 1));
  ck_assert(run(noisy, {.strength = 0}) == noisy);
  ck_assert(run(noisy, {.sigma = 1e-30F}) == noisy);
}

TEST(strength_multiplies_the_noise_level) {
  const Picture noisy = Picture::scene(GST_VIDEO_FORMAT_NV12, 96, 80).with_noise(20);
  ck_assert(run(noisy, {.sigma = 10, .chroma_sigma = 4, .strength = 2}) ==
            run(noisy, {.sigma = 20, .chroma_sigma = 8}));
  ck_assert(std::abs(measure(noisy, 2) - 2 * measure(noisy)) < 1e-3);
}

TEST(white_noise_is_measured) {
  for (const GstVideoFormat format : {kGrey, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_BGRA}) {
    const Picture clean = Picture::scene(format, 900, 700);
    for (const float sigma : {5.0F, 10.0F, 25.0F}) {
      const Picture noisy = clean.with_noise(sigma);
      const float measured = measure(Picture::flat(format, 900, 700, 120).with_noise(sigma));
      ck_assert_msg(std::abs(measured / sigma - 1) < 0.02, "%s: %g measured as %g",
                    noisy.describe().c_str(), sigma, measured);
      ck_assert(psnr(run(noisy, {}, Preset::kFast), clean) >
                psnr(run(noisy, {.sigma = sigma}, Preset::kFast), clean) - 0.1);
    }
  }
}

TEST(chroma_noise_is_measured_apart_and_black_bars_are_ignored) {
  const Picture clean = Picture::scene(GST_VIDEO_FORMAT_NV12, 320, 240);
  const Picture weak = clean.with_noise(8);
  const Picture strong = clean.with_noise(24);
  Picture mixed = clean;
  mixed.fill([&](int component, int x, int y) {
    if (component > 0) return strong.image().planes[component].at(x, y);
    return y < 40 || y >= 200 ? uint8_t{16} : weak.image().planes[0].at(x, y);
  });
  ck_assert(std::abs(measure(mixed) - measure(weak)) < 0.3);
  ck_assert(mean_squared_error(run(mixed, {}).image().planes[1], clean.image().planes[1]) <
            24 * 24 / 8.0);
  ck_assert(measure(Picture::flat(kGrey, 2, 2, 9).with_noise(5)) == 0);
}

TEST(wide_bars_do_not_hide_noise_but_a_drawing_is_clean) {
  const Picture noisy = Picture::flat(kGrey, 640, 360, 120).with_noise(20);
  const auto noise_where = [&](const std::function<bool(int, int)>& is_noisy) {
    Picture picture = noisy;
    picture.fill(
        [&](int, int x, int y) { return is_noisy(x, y) ? noisy.image().planes[0].at(x, y) : 16; });
    return measure(picture);
  };
  ck_assert(std::abs(noise_where([](int x, int) { return x >= 219 && x < 421; }) - 20) < 0.6);
  ck_assert(std::abs(noise_where([](int, int y) { return y >= 240; }) - 20) < 0.6);
  ck_assert(noise_where([](int x, int y) { return x % 40 == 0 || y % 40 == 0; }) == 0);
  ck_assert(noise_where([](int x, int y) { return x < 60 && y < 60; }) == 0);
}

TEST(the_true_sigma_is_within_a_tenth_of_the_best) {
  // Overlapping discs of all sizes have the statistics of a photograph.
  std::mt19937 random(3);
  std::uniform_real_distribution<double> unit;
  std::vector<std::array<double, 4>> discs(4000);
  for (auto& disc : discs)
    disc = {256 * unit(random), 256 * unit(random), 2 / std::sqrt(unit(random) + 1e-3),
            60 + 130 * unit(random)};
  Picture clean(kGrey, 256, 256);
  clean.fill([&](int, int x, int y) {
    for (const auto& [disc_x, disc_y, radius, level] : discs) {
      if ((x - disc_x) * (x - disc_x) + (y - disc_y) * (y - disc_y) < radius * radius) return level;
    }
    return 128.0;
  });
  const Picture noisy = clean.with_noise(25);
  for (const Preset preset : kPresets) {
    std::map<double, double> sigma_by_psnr;
    for (const double sigma : {17.5, 20.0, 22.5, 25.0, 27.5, 30.0, 32.5}) {
      sigma_by_psnr[psnr(run(noisy, {.sigma = sigma}, preset), clean)] = sigma;
    }
    const double best = sigma_by_psnr.rbegin()->second;
    ck_assert_msg(std::abs(best - 25) <= 2.5, "the best sigma is %g", best);
  }
}

TEST(views_show_half_of_the_result_or_what_was_removed) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_ARGB}) {
    const Picture noisy = Picture::scene(format, 102, 64).with_noise(20);
    const Picture result = run(noisy, {.sigma = 20});
    const Image before = noisy.image();
    const Image after = result.image();
    Picture expected = noisy;
    expected.fill([&](int component, int x, int y) {
      const int luma_x = component == 0 ? x : x << before.chroma_shift_x;
      return (luma_x < 51 ? before : after).planes[component].at(x, y);
    });
    ck_assert(run(noisy, {.sigma = 20, .view = View::kSplit}) == expected);
    expected.fill([&](int component, int x, int y) {
      const int level = before.planes[component].at(x, y);
      return component == Image::kAlpha ? level : 128 + level - after.planes[component].at(x, y);
    });
    ck_assert(run(noisy, {.sigma = 20, .view = View::kNoise}) == expected);
  }
}

}  // namespace
}  // namespace cudafilters::test
