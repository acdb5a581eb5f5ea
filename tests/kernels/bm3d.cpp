// A BM3D back end against the plain reference, and the properties that any denoiser must have.
#include <cmath>
#include <map>
#include <random>
#include <utility>

#include "kernels/denoise/bm3d/grid.h"
#include "tests/kernels/bm3d_checks.h"
#include "tests/support/instruction_sets.h"

namespace cudafilters::test {
namespace {

using denoise::View;

constexpr std::array kPresets = {Preset::kFast, Preset::kBalanced, Preset::kBest};

Plane part_of(Plane plane, int x, int y, int width, int height) {
  return {&plane.at(x, y), plane.stride, plane.step, width, height};
}

TEST(quality_is_within_a_twentieth_of_a_decibel_of_the_reference) {
  const Picture clean = Picture::scene(kGrey, 211, 157);
  for (const float sigma : {2.0F, 25.0F, 75.0F, 100.0F}) {
    for (const Preset preset : kPresets) {
      for (const Estimate estimate : {Estimate::kBasic, Estimate::kFinal}) {
        ck_assert(expect_quality_of_reference(clean, {.sigma = sigma, .estimate = estimate},
                                              {preset}) > psnr(clean.with_noise(sigma), clean) + 4);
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
      expect_like_reference(noisy.with_padding(padding), params, {kPresets[below(3)]});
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
    for (const GstVideoFormat format :
         {GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_GRAY16_LE}) {
      Picture picture(format, 69, 53, 3);
      picture.fill(pattern);
      for (const float sigma : {0.1F, 25.0F, 255.0F}) {
        expect_like_reference(picture, {.sigma = sigma}, {Preset::kBalanced});
        expect_like_reference(picture, {.sigma = sigma},
                              {.block_step = 8, .search_radius = 99, .group_size = 32});
        if (format != GST_VIDEO_FORMAT_Y444) continue;
        expect_like_reference(picture, {.sigma = sigma}, {Preset::kFast, Basis::kFourier});
        expect_like_reference(picture, {.sigma = 0, .chroma_sigma = sigma},
                              {.preset = Preset::kBest, .block_step = 8});
      }
    }
  }
}

TEST(every_instruction_set_is_like_the_reference) {
  const Picture noisy =
      Picture::scene(GST_VIDEO_FORMAT_NV12, 77, 43).with_noise(20).with_padding(3);
  const Params params{.sigma = 20};
  for (const Method& method : {Method{}, Method{Preset::kBest}, Method{.basis = Basis::kFourier},
                               Method{.search_radius = 30, .group_size = 32}}) {
    const Picture expected = run_reference(noisy, params, method);
    in_every_instruction_set(
        [&] { expect_like(denoise(noisy, params, method, {}), expected, params, method); });
  }
}

TEST(flat_pictures_are_unchanged) {
  for (const GstVideoFormat format :
       {kGrey, GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_P016_LE}) {
    for (const int level : {0, 77, 255}) {
      for (const Preset preset : kPresets) {
        const int scale = preset == Preset::kBest ? 1 : 6;
        const Picture flat = Picture::flat(format, 120 * scale, 80 * scale, level);
        for (const float sigma : {-1.0F, 0.1F, 25.0F, 255.0F}) {
          ck_assert_msg(run(flat, {.sigma = sigma}, {preset}) == flat, "%s, level %d, sigma %g",
                        flat.describe().c_str(), level, sigma);
        }
      }
    }
  }
}

TEST(clipped_noise_does_not_grey_shadows_or_highlights) {
  for (const GstVideoFormat format : {kGrey, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_P010_10LE}) {
    for (const int level : {15, 240}) {
      // Clipping moves the noisy picture's mean by 13 levels.
      const Picture out = run(Picture::flat(format, 200, 200, level).with_noise(50), {.sigma = 50});
      double sum = 0;
      for (int i = 0; i < 200 * 200; i++) sum += out.at(0, i % 200, i / 200);
      ck_assert_msg(std::abs(sum / (200 * 200) - level) < 4, "%s: %d became %.1f",
                    out.describe().c_str(), level, sum / (200 * 200));
    }
  }
}

TEST(noise_far_weaker_than_sigma_is_removed_too) {
  const Picture clean = Picture::flat(kGrey, 96, 96, 77);
  for (const Preset preset : kPresets) {
    for (const auto& [noise, sigma] : {std::pair{0.5, 25.0}, std::pair{2.0, 25.0},
                                       std::pair{10.0, 25.0}, std::pair{5.0, 255.0}}) {
      const Picture noisy = clean.with_noise(noise);
      const double gain = psnr(run(noisy, {.sigma = sigma}, {preset}), clean) - psnr(noisy, clean);
      ck_assert_msg(gain > 15, "noise of %g, %s: %.1f dB better", noise,
                    describe(noisy, {.sigma = sigma}, {preset}).c_str(), gain);
    }
  }
}

TEST(one_white_pixel_leaves_no_blocks) {
  Picture picture(kGrey, 96, 96);
  picture.fill([](int, int x, int y) { return x == 50 && y == 40 ? 255 : 0; });
  const auto point_and_surroundings = [&](const Method& method) {
    const Picture out = run(picture, {.sigma = 10}, method);
    const int point = std::exchange(out.image().planes[0].at(50, 40), 0);
    return std::pair<int, int>{point, *std::max_element(out.bytes().begin(), out.bytes().end())};
  };
  for (const Preset preset : {Preset::kBalanced, Preset::kBest}) {
    const auto [point, surroundings] = point_and_surroundings({preset});
    ck_assert_msg(point > 128 && surroundings <= 3, "%d amid %d", point, surroundings);
  }
  // These spread the point more, or lose it, but put less than a sixteenth of it anywhere else.
  for (const Method& method :
       {Method{Preset::kFast}, Method{.basis = Basis::kDct}, Method{.basis = Basis::kFourier}}) {
    ck_assert_int_lt(point_and_surroundings(method).second, 16);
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
      if (preset == Preset::kBest && side % 3 != 0) continue;
      const Picture out = run(clean.with_noise(kSigma, side), {.sigma = kSigma}, {preset});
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
  for (const auto& [method, step] :
       {std::pair{Method{Preset::kFast}, 7}, std::pair{Method{Preset::kBalanced}, 4},
        std::pair{Method{Preset::kBest}, 4}, std::pair{Method{.block_step = 5}, 5},
        std::pair{Method{.block_step = 8}, 8}}) {
    const Picture out = run(clean.with_noise(25), {.sigma = 25}, method);
    const Plane plane = out.image().planes[0];
    // A grid shows as larger jumps between neighbours at some phase of the cells.
    std::vector<double> jumps(static_cast<size_t>(step) * denoise::bm3d::kCellSide);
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
  const Picture expected = denoise(noisy, {}, {Preset::kBalanced}, {backend_under_test(), 1});
  for (const int threads : {0, 1, 2, 7}) {
    const auto denoiser =
        denoise::make_denoiser(noisy.image(), {Preset::kBalanced}, {backend_under_test(), threads});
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
      sigma_by_psnr[psnr(run(noisy, {.sigma = sigma}, {preset}), clean)] = sigma;
    }
    const double best = sigma_by_psnr.rbegin()->second;
    ck_assert_msg(std::abs(best - 25) <= 2.5, "the best sigma is %g", best);
  }
}

TEST(views_show_half_of_the_result_or_what_was_removed) {
  for (const GstVideoFormat format :
       {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_P010_10LE}) {
    const Picture noisy = Picture::scene(format, 102, 64).with_noise(20);
    const Picture result = run(noisy, {.sigma = 20});
    const Image shape = noisy.image();
    Picture expected = noisy;
    expected.fill([&](int component, int x, int y) {
      const int luma_x = component == 0 ? x : x << shape.chroma_shift_x;
      return (luma_x < 51 ? noisy : result).at(component, x, y);
    });
    ck_assert(run(noisy, {.sigma = 20, .view = View::kSplit}) == expected);
    const double mid = 255.0 * (1 << (shape.sample.bits - 1)) / shape.sample.highest();
    expected.fill([&](int component, int x, int y) {
      const double level = noisy.at(component, x, y);
      return component == Image::kAlpha ? level : mid + level - result.at(component, x, y);
    });
    ck_assert(run(noisy, {.sigma = 20, .view = View::kNoise}) == expected);
  }
}

}  // namespace
}  // namespace cudafilters::test
