// BM3D away from its presets: every transform, step, radius and group size, and deep samples.
#include <cmath>
#include <random>
#include <set>

#include "kernels/denoise/bm3d/bm3d.h"
#include "kernels/denoise/bm3d/wide/groups.h"
#include "kernels/denoise/bm3d/wide/wide.h"
#include "tests/kernels/bm3d_checks.h"

namespace cudafilters::test {
namespace {

constexpr int kWholeImage = INT_MAX;
constexpr std::array kGroupSizes = {4, 8, 16, 32};
constexpr std::array kBases = {Basis::kPreset, Basis::kDct, Basis::kHaar, Basis::kBior,
                               Basis::kFourier};

// Each is like the reference, cleans the picture, and gives a result of its own.
void expect_each_is_real(const std::vector<Method>& methods) {
  const Picture clean = Picture::scene(kGrey, 97, 71);
  std::set<double> scores;
  for (const Method& method : methods) {
    const double score = expect_quality_of_reference(clean, {.sigma = 20}, method);
    const std::string which = describe(clean, {.sigma = 20}, method);
    ck_assert_msg(score > psnr(clean.with_noise(20), clean) + 6, "%s", which.c_str());
    const Picture basic =
        run(clean.with_noise(20), {.sigma = 20, .estimate = Estimate::kBasic}, method);
    ck_assert_msg(score > psnr(basic, clean), "%s: %.2f dB, and its first pass %.2f", which.c_str(),
                  score, psnr(basic, clean));
    ck_assert_msg(scores.insert(score).second, "%s changes nothing", which.c_str());
  }
}

TEST(every_transform_is_like_the_reference) {
  std::vector<Method> methods;
  for (const Basis basis : kBases) {
    for (const Preset preset : {Preset::kBalanced, Preset::kBest})
      methods.push_back({preset, basis});
  }
  expect_each_is_real(methods);
}

// With luma left alone, matching again finds the same groups.
TEST(the_learned_curves_are_like_the_reference_at_every_noise_level) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_Y444_16LE}) {
    for (const double sigma : {1.0, 10.0, 50.0, 120.0}) {
      expect_like_reference(Picture::scene(format, 53, 41).with_noise(sigma),
                            {.sigma = 0, .chroma_sigma = sigma}, {Preset::kBest});
    }
  }
}

TEST(every_block_step_is_like_the_reference) {
  std::vector<Method> methods;
  for (int step = 1; step <= 8; step++) methods.push_back({.block_step = step});
  expect_each_is_real(methods);
}

TEST(every_group_size_is_like_the_reference_in_every_kernel) {
  std::vector<Method> methods;
  for (const int size : kGroupSizes) {
    for (const int radius : {0, 30}) {
      methods.push_back({Preset::kBalanced, Basis::kPreset, 5, radius, size});
      methods.push_back({Preset::kBest, Basis::kPreset, 5, radius, size});
    }
    methods.push_back({Preset::kBalanced, Basis::kFourier, 5, 0, size});
    const Picture deep = Picture::scene(GST_VIDEO_FORMAT_GRAY16_LE, 61, 47).with_noise(10);
    for (const Preset preset : {Preset::kBalanced, Preset::kBest}) {
      expect_like_reference(deep, {.sigma = 10}, {.preset = preset, .group_size = size});
    }
  }
  expect_each_is_real(methods);
}

TEST(radii_from_one_to_the_whole_image_are_like_the_reference) {
  std::vector<Method> methods;
  for (const int radius : {1, 2, 7, 8, 9, 13, 21, 22, 23, 31, kWholeImage}) {
    methods.push_back({.search_radius = radius});
  }
  expect_each_is_real(methods);
}

TEST(random_methods_in_every_format_are_like_the_reference) {
  std::mt19937 random(4);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (const GstVideoFormat format : all_formats()) {
    for (const unsigned limit : {20, 150}) {
      const std::array radii = {0, 1 + below(24), 1 + below(70), kWholeImage};
      const Method method{static_cast<Preset>(below(3)), kBases[below(5)], below(9),
                          radii[below(4)], kGroupSizes[below(4)]};
      // Long one way or the other, and within what the reference does in a moment.
      const int length = 1 + below(limit);
      const int breadth = 1 + below(method.block_step == 1 ? 14 : 36);
      const Picture clean = below(2) == 0 ? Picture::scene(format, length, breadth)
                                          : Picture::scene(format, breadth, length);
      const Params params{.sigma = 5.0 + below(30)};
      expect_like_reference(clean.with_noise(params.sigma).with_padding(1 + below(8)), params,
                            method);
    }
  }
}

TEST(batches_of_groups_are_like_the_reference_in_both_layers) {
  const Picture noisy = Picture::scene(GST_VIDEO_FORMAT_I420, 40, 134).with_noise(20);
  for (const Method& method : {Method{.block_step = 1, .search_radius = 5, .group_size = 32},
                               Method{Preset::kBest, Basis::kPreset, 2, kWholeImage},
                               Method{.basis = Basis::kFourier, .block_step = 2}}) {
    ck_assert_int_gt(denoise::bm3d::make_plan(noisy.image(), method).batches, 1);
    expect_like_reference(noisy, {.sigma = 20}, method);
  }
}

// On the GPU this frame takes two chunks of luma, of which the last is short.
TEST(the_fourier_transform_of_a_large_frame_is_as_on_the_cpu) {
  const Picture noisy = Picture::scene(GST_VIDEO_FORMAT_NV12, 528, 336).with_noise(20);
  const Method method{.basis = Basis::kFourier};
  expect_like(run(noisy, {.sigma = 20}, method),
              denoise(noisy, {.sigma = 20}, method, {.threads = 1}), {.sigma = 20}, method);
}

TEST(every_reference_searches_its_radius_and_lies_in_its_tile) {
  for (int step = 1; step <= denoise::kBlock; step++) {
    for (const int radius : {1, 4, 9, 18, 26, 70, 400}) {
      for (int size = denoise::bm3d::min_side_for(denoise::bm3d::kFewMatches); size <= 300;
           size++) {
        const denoise::bm3d::Axis axis(size, step, denoise::bm3d::area_for_radius(radius, step));
        bool holds = axis.reference(axis.references - 1) == size - denoise::kBlock;
        for (int i = 0; i < axis.cells * denoise::bm3d::kCellSide; i++) {
          const int cell = i / denoise::bm3d::kCellSide;
          const int first = axis.window_start(cell);
          const int at = axis.reference(i);
          holds = holds && first % 2 == 0 && first <= std::max(at - radius, 0) &&
                  first + axis.area > std::min(at + radius, axis.positions() - 1) &&
                  axis.window_start(cell + 1) - first <= denoise::bm3d::kCellSide * step;
        }
        ck_assert_msg(holds, "%d samples, step %d, radius %d", size, step, radius);
      }
    }
  }
}

TEST(only_a_search_of_the_whole_image_finds_what_repeats_far_away) {
  constexpr int kPeriod = 64;
  const Picture texture = Picture::flat(kGrey, kPeriod, kPeriod, 128).with_noise(35, 7);
  Picture clean(kGrey, 4 * kPeriod, 4 * kPeriod);
  clean.fill([&](int, int x, int y) { return texture.at(0, x % kPeriod, y % kPeriod); });
  const Picture noisy = clean.with_noise(20);
  ck_assert(psnr(run(noisy, {.sigma = 20}, {.search_radius = kWholeImage}), clean) >
            psnr(run(noisy, {.sigma = 20}), clean) + 6);
}

TEST(every_block_step_leaves_a_blank_frame_blank) {
  const Picture blank = Picture::flat(kGrey, 720, 480, 0);
  for (int step = 1; step <= 8; step++) {
    ck_assert_msg(run(blank, {.sigma = 25}, {.block_step = step}) == blank, "step %d", step);
  }
}

// A patch without noise is the best match of every block that can reach it.
TEST(sums_hold_when_every_group_takes_the_same_blocks) {
  const Picture clean = Picture::flat(kGrey, 62, 62, 100);
  const Picture noise = clean.with_noise(25);
  Picture noisy = clean;
  noisy.fill([&](int, int x, int y) {
    return std::abs(x - 30) < 7 && std::abs(y - 30) < 7 ? 100 + (x + y) % 2 : noise.at(0, x, y);
  });
  for (const int radius : {0, 25, kWholeImage}) {
    expect_like_reference(noisy, {.sigma = 25}, {.block_step = 1, .search_radius = radius});
  }
}

TEST(the_bytes_of_every_path_depend_on_neither_threads_nor_earlier_frames) {
  const Picture noisy = Picture::scene(GST_VIDEO_FORMAT_P010_10LE, 133, 91).with_noise(25);
  const Picture other = Picture::flat(GST_VIDEO_FORMAT_P010_10LE, 133, 91, 30).with_noise(50);
  for (const Method& method : {Method{Preset::kBest}, Method{.basis = Basis::kFourier},
                               Method{.block_step = 2, .search_radius = 40}}) {
    const Picture expected = denoise(noisy, {}, method, {backend_under_test(), 1});
    const auto denoiser = denoise::make_denoiser(noisy.image(), method, {backend_under_test()});
    for (const Params& before : {Params{.estimate = Estimate::kBasic}, Params{.chroma_sigma = 0}}) {
      denoise_with(*denoiser, backend_under_test(), other, before);
      ck_assert_msg(denoise_with(*denoiser, backend_under_test(), noisy, {}) == expected, "%s",
                    describe(noisy, before, method).c_str());
    }
  }
}

TEST(groups_take_bounded_memory_whatever_the_method) {
  Image shape;
  for (const auto& [width, height] :
       {std::pair{1920, 1080}, std::pair{kMaxImageSide, kMaxImageSide}}) {
    shape.planes[0] = {nullptr, 0, 1, width, height};
    const denoise::bm3d::Plan plan = denoise::bm3d::make_plan(
        shape, {.block_step = 1, .search_radius = kWholeImage, .group_size = 32});
    const double bytes =
        32.0 * (sizeof(denoise::bm3d::wide::GlobalBlock) + 4) * plan.max_groups(plan.layers[0]);
    ck_assert(bytes <= 32.0 * width * height);
    for (const Preset preset : {Preset::kFast, Preset::kBalanced, Preset::kBest}) {
      const denoise::bm3d::Plan usual = denoise::bm3d::make_plan(shape, {preset});
      ck_assert(usual.batches == 1 && !denoise::bm3d::wide::is_needed(usual) && !usual.is_slow);
    }
  }
}

TEST(a_16_bit_ramp_with_a_quarter_level_of_noise_gets_cleaner_without_bands) {
  constexpr double kSigma = 0.25;
  constexpr int kWidth = 512;
  constexpr int kHeight = 128;
  for (const auto& [start, slope] :
       {std::pair{3.0, 0.01}, std::pair{240.0, 0.01}, std::pair{10.0, 0.45}}) {
    Picture clean(GST_VIDEO_FORMAT_GRAY16_LE, kWidth, kHeight);
    clean.fill([start = start, slope = slope](int, int x, int) { return start + slope * x; });
    const Picture noisy = clean.with_noise(kSigma);
    for (const Method& method : {Method{Preset::kFast}, Method{}, Method{Preset::kBest},
                                 Method{.basis = Basis::kFourier}, Method{.search_radius = 30}}) {
      const Picture out = run(noisy, {.sigma = kSigma}, method);
      // Noise averages out down a column, and a band does not. One of 8 bits would reach 0.5.
      double worst = 0;
      for (int x = 0; x < kWidth; x++) {
        double sum = 0;
        for (int y = 0; y < kHeight; y++) sum += out.at(0, x, y) - clean.at(0, x, y);
        worst = std::max(worst, std::abs(sum) / kHeight);
      }
      const double gain = psnr(out, clean) - psnr(noisy, clean);
      ck_assert_msg(gain > 6 && worst < 0.1, "%s, from %g by %g: %.1f dB better, a column %.3f off",
                    describe(out, {}, method).c_str(), start, slope, gain, worst);
    }
  }
}

// Edges of 50 levels, and noise that 8 bits could not hold.
TEST(faint_noise_in_deep_samples_is_removed_as_in_the_reference) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_GRAY16_LE, GST_VIDEO_FORMAT_P010_10LE}) {
    const Picture clean = Picture::scene(format, 120, 90);
    for (const Preset preset : {Preset::kBalanced, Preset::kBest}) {
      ck_assert(expect_quality_of_reference(clean, {.sigma = 0.25}, {preset}) >
                psnr(clean.with_noise(0.25), clean) + 2);
    }
  }
}

// The least noise levels stretch half precision the most.
TEST(a_vanishing_sigma_changes_no_more_than_itself) {
  std::mt19937 random(5);
  for (const auto& [format, sigma] : {std::pair{GST_VIDEO_FORMAT_GRAY16_LE, 1.0 / 128},
                                      std::pair{GST_VIDEO_FORMAT_RGB, 1.0 / 16}}) {
    Picture picture(format, 64, 48);
    picture.fill([&](int, int x, int y) {
      return (x < 32 ? x + y / 3 : static_cast<int>(random() % 2)) % 2 * 255;
    });
    for (const Preset preset : {Preset::kBalanced, Preset::kBest}) {
      for (const int radius : {0, kWholeImage}) {
        const Method method{preset, Basis::kPreset, 0, radius, 32};
        const double change = psnr(run(picture, {.sigma = sigma}, method), picture);
        ck_assert_msg(change > 20 * std::log10(255 / sigma), "%s: %.1f dB",
                      describe(picture, {.sigma = sigma}, method).c_str(), change);
      }
    }
  }
}

TEST(stray_bits_above_ten_count_as_white) {
  const Picture white = Picture::flat(GST_VIDEO_FORMAT_I420_10LE, 40, 32, 255);
  Picture stray = white;
  std::fill(stray.bytes().begin(), stray.bytes().end(), 0xff);
  ck_assert(run(stray, {.sigma = 10}) == white);
}

}  // namespace
}  // namespace cudafilters::test
