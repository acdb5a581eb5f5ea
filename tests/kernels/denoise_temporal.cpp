// Denoising with earlier frames: against the reference, and against each frame alone.
#include <cmath>
#include <random>

#include "kernels/denoise/cpu/regions.h"
#include "tests/kernels/bm3d_checks.h"
#include "tests/kernels/denoise_scenes.h"
#include "tests/support/instruction_sets.h"

namespace cudafilters::test {
namespace {

constexpr Params kNoise{.sigma = 20};

void expect_like_reference_video(GstVideoFormat format, int width, int height) {
  Clip clip(Picture(format, width, height));
  reference::Video video;
  double lead = 0;
  for (int time = 0; time < 4; time++) {
    const Picture clean = scene_at(format, width, height, time, 2.3);
    const Picture noisy = clean.with_noise(kNoise.sigma, time + 1);
    const Picture actual = clip.next(noisy, kNoise);
    Picture expected = noisy.blank();
    video.denoise(noisy.image(), expected.image(), kNoise);
    // Rounding in one frame's estimate changes some of the next one's vectors, and so its groups.
    const double agreement = psnr(actual, expected);
    ck_assert_msg(agreement > (time == 0 ? 52 : 45), "%s, frame %d: %.1f dB from the reference",
                  noisy.describe().c_str(), time, agreement);
    const double worst = max_difference(actual, expected);
    ck_assert_msg(worst <= kNoise.sigma * (time == 0 ? 0.4 : 0.9),
                  "%s, frame %d: a sample is %.1f levels off", noisy.describe().c_str(), time,
                  worst);
    lead += (psnr(actual, clean) - psnr(expected, clean)) / 4;
    ck_assert(actual.padding_is_untouched());
  }
  ck_assert_msg(std::abs(lead) < 0.05, "%.3f dB better than the reference", lead);
}

TEST(video_is_like_the_reference) {
  for (const GstVideoFormat format : {kGrey, GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_YUY2,
                                      GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_P010_10LE})
    expect_like_reference_video(format, 168, 128);
  expect_like_reference_video(GST_VIDEO_FORMAT_Y41B, 176, 96);
}

TEST_IF(backend_under_test() == Backend::Kind::kCpu,
        video_is_like_the_reference_in_every_instruction_set) {
  in_every_instruction_set([&] { expect_like_reference_video(kGrey, 132, 100); });
}

// Planes in the steps that serve 8 bits would round away much of the gain.
TEST(earlier_frames_remove_noise_of_a_few_16_bit_steps) {
  constexpr Params kFaint{.sigma = 0.03};
  const Picture clean = Picture::flat(GST_VIDEO_FORMAT_GRAY16_LE, 96, 72, 100);
  Clip clip(clean);
  for (int time = 1; time < 24; time++) clip.next(clean.with_noise(kFaint.sigma, time), kFaint);
  const Picture noisy = clean.with_noise(kFaint.sigma, 24);
  const double gain = psnr(clip.next(noisy, kFaint), clean) - psnr(noisy, clean);
  ck_assert_msg(gain > 15, "%.2f dB", gain);
}

// The GPU shares out its work in other ways for a frame this large, and to measure the noise.
TEST_IF(backend_under_test() == Backend::Kind::kCuda,
        larger_video_with_no_settings_is_like_the_cpus) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGB}) {
    const Picture shape(format, 602, 520);
    Clip clip(shape);
    const auto on_cpu = make_denoiser(shape.image(), Method{}, {Backend::Kind::kCpu});
    const Params measured{.sigma = -1, .temporal = true};
    for (int time = 0; time < 4; time++) {
      const Picture clean = scene_at(format, 602, 520, time, 2.3);
      const Picture noisy = clean.with_noise(15, time + 1);
      const Picture actual = clip.next(noisy, measured);
      const Picture expected = denoise_with(*on_cpu, Backend::Kind::kCpu, noisy, measured);
      ck_assert_msg(max_difference(actual, expected) <= 0.9 * 15,
                    "frame %d: a sample is %.0f levels off", time,
                    max_difference(actual, expected));
      const double lead = psnr(actual, clean) - psnr(expected, clean);
      ck_assert_msg(psnr(actual, expected) > 45 && std::abs(lead) < 0.05,
                    "%s, frame %d: %.1f dB from the CPU's, and %.3f dB better",
                    noisy.describe().c_str(), time, psnr(actual, expected), lead);
      ck_assert(std::abs(clip.luma_sigma() / on_cpu->luma_sigma() - 1) < 0.01);
    }
  }
}

TEST(any_format_size_and_settings_give_the_same_bytes_at_any_thread_count_and_stride) {
  std::mt19937 random(5);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (const GstVideoFormat format : all_formats()) {
    for (const unsigned limit : {12, 150}) {
      const int width = 1 + below(limit);
      const int height = 1 + below(limit);
      const Method method{Preset::kFast, below(8) == 0 ? Basis::kFourier : Basis::kPreset};
      Clip one(Picture(format, width, height), method, 1);
      Clip many(Picture(format, width, height), method, 7);
      for (int time = 0; time < 5; time++) {
        const std::array levels = {-1.0, -1.0, 0.0, 0.1, 15.0, 255.0};
        const Params params{.sigma = levels[below(6)], .chroma_sigma = levels[below(6)]};
        const Picture noisy = scene_at(format, width, height, time, 30).with_noise(15, time + 1);
        const Picture out = one.next(noisy, params);
        const std::string which = describe(noisy, params, method);
        ck_assert_msg(out == many.next(noisy.with_padding(9), params), "%s", which.c_str());
        ck_assert_msg(out.padding_is_untouched(), "%s", which.c_str());
        ck_assert(mean_squared_error(out.image().planes[Image::kAlpha],
                                     noisy.image().planes[Image::kAlpha], out.image().sample) == 0);
      }
    }
  }
}

// The default step is 4 too, but only the default is doubled.
TEST(only_a_settled_scene_with_little_noise_gets_a_coarser_step_and_it_loses_little) {
  const Picture clean = scene_at(kGrey, 168, 128, 0, 0);
  for (const auto& [noise, given] : {std::pair{6.0, -1.0}, {6.0, 6.0}, {25.0, -1.0}}) {
    Clip by_default(clean);
    Clip dense(clean, {.block_step = 4});
    for (int time = 0; time < 10; time++) {
      const Picture noisy = clean.with_noise(noise, time + 1);
      const Picture actual = by_default.next(noisy, {.sigma = given});
      const Picture expected = dense.next(noisy, {.sigma = given});
      const bool may_settle = noise < 10 && given < 0;
      if (time < 3 || !may_settle)
        ck_assert_msg(actual == expected, "sigma %g, frame %d", noise, time);
      if (time > 7 && may_settle) ck_assert(!(actual == expected));
      const double loss = psnr(expected, clean) - psnr(actual, clean);
      ck_assert_msg(loss < 0.3, "frame %d loses %.2f dB", time, loss);
    }
  }
}

TEST(the_inline_log_is_the_librarys) {
  std::mt19937 random(11);
  for (int i = 0; i < 10000; i++) {
    const float value = std::exp(std::uniform_real_distribution<float>(-80, 80)(random) /
                                 (i % 2 == 0 ? 1.0F : 80.0F));
    const double expected = std::log(static_cast<double>(value));
    ck_assert_msg(std::abs(denoise::cpu::inline_log(value) - expected) <
                      2e-7 * std::max(1.0, std::abs(expected)),
                  "%g", value);
  }
}

TEST(flat_frames_are_unchanged_whatever_came_before) {
  for (const GstVideoFormat format :
       {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_P016_LE}) {
    for (const double sigma : {-1.0, 0.1, 25.0}) {
      Clip clip(Picture(format, 70, 50));
      for (const int level : {0, 0, 255, 255, 77, 77}) {
        const Picture flat = Picture::flat(format, 70, 50, level);
        ck_assert_msg(clip.next(flat, {.sigma = sigma}) == flat, "%s, level %d, sigma %g",
                      flat.describe().c_str(), level, sigma);
      }
    }
  }
}

// Over the luma samples that `counts` picks.
double error_where(const Picture& a, const Picture& b,
                   const std::function<bool(int, int)>& counts) {
  double sum = 0;
  for (int i = 0; i < a.info().width * a.info().height; i++) {
    const int x = i % a.info().width;
    const int y = i / a.info().width;
    sum += counts(x, y) ? std::pow(a.at(0, x, y) - b.at(0, x, y), 2) : 0;
  }
  return sum;
}

TEST(a_fixed_camera_gains_and_stops_flickering_and_what_moves_leaves_no_ghost) {
  const auto clean = [](int time) { return scene_at(kGrey, 192, 128, time, 0); };
  Clip clip(clean(0));
  // With earlier frames, and alone.
  std::array<Picture, 2> last = {clean(0), clean(0)};
  std::array<double, 2> still{};
  std::array<double, 2> moving{};
  std::array<double, 2> flicker{};
  for (int time = 0; time < 16; time++) {
    const Picture now = clean(time);
    const Picture before = clean(time - 1);
    const Picture noisy = now.with_noise(kNoise.sigma, time + 1);
    const std::array out = {clip.next(noisy, kNoise), run(noisy, kNoise)};
    const auto moves = [&](int x, int y) {
      return std::abs(now.at(0, x, y) - before.at(0, x, y)) > 10;
    };
    const auto rests = [&](int x, int y) { return now.at(0, x, y) == before.at(0, x, y); };
    for (int i = 0; i < 2 && time >= 4; i++) {
      still[i] += error_where(out[i], now, rests);
      moving[i] += error_where(out[i], now, moves);
      flicker[i] += error_where(out[i], last[i], rests);
    }
    last = out;
  }
  // 2 dB less error, and half the flicker. The sums are of squares.
  ck_assert_msg(still[0] < 0.63 * still[1] && flicker[0] < flicker[1] / 4 && moving[0] < moving[1],
                "errors of %.2f, %.2f and %.2f of those alone", still[0] / still[1],
                flicker[0] / flicker[1], moving[0] / moving[1]);
}

TEST(slow_and_fast_pans_are_followed) {
  for (const double pan : {0.4, 3.7, 21.3}) {
    const auto clean = [&](int time) {
      return scene_at(GST_VIDEO_FORMAT_I420, 384, 256, time, pan);
    };
    Clip clip(clean(0));
    for (int time = 0; time < 5; time++) clip.next(clean(time).with_noise(20, time + 1), kNoise);
    const Picture noisy = clean(5).with_noise(20, 6);
    const double gain =
        psnr(clip.next(noisy, kNoise), clean(5)) - psnr(run(noisy, kNoise), clean(5));
    ck_assert_msg(gain > 1, "%.2f dB at %g pixels a frame", gain, pan);
  }
}

TEST(no_frame_is_worse_across_a_cut_a_fade_a_flash_or_a_repeat) {
  const auto later = [](int time) { return time >= 6 ? 1 : 0; };
  const std::vector<std::function<double(int, int, int)>> scenes = {
      [&](int time, int x, int y) { return texture(x + 900 * later(time), y); },
      [&](int time, int x, int y) {
        return 100 + texture(x / 4.0 + 900 * later(time), y / 4.0) / 3;
      },
      [](int time, int x, int y) {
        return 16 + (texture(x, y) - 16) * std::min(1.0, (13 - time) / 9.0);
      },
      [](int time, int x, int y) { return texture(x, y) * (1 - time / 150.0); },
      [](int time, int x, int y) { return texture(x, y) * (time == 6 ? 1.4 : 1); }};
  for (size_t i = 0; i <= scenes.size(); i++) {
    const bool repeats = i == scenes.size();
    Picture clean(kGrey, 256, 192);
    Clip clip(clean);
    for (int time = 0; time < 14; time++) {
      clean.fill(
          [&](int, int x, int y) { return repeats ? texture(x, y) : scenes[i](time, x, y); });
      const Picture noisy = clean.with_noise(20, repeats ? 1 : time + 1);
      const double gain = psnr(clip.next(noisy, kNoise), clean) - psnr(run(noisy, kNoise), clean);
      ck_assert_msg(gain > -0.15, "scene %zu, frame %d: %.2f dB", i, time, gain);
    }
  }
}

TEST(a_frozen_frame_comes_to_look_as_it_does_alone) {
  const Picture clean = scene_at(kGrey, 96, 64, 0, 0);
  Picture with_faint_mark = clean;
  with_faint_mark.fill([&](int, int x, int y) { return clean.at(0, x, y) + 8 * (x / 4 % 2) - 4; });
  Clip clip(clean);
  for (unsigned seed = 1; seed < 20; seed++)
    clip.next(with_faint_mark.with_noise(20, seed), kNoise);
  const Picture frozen = clean.with_noise(20, 99);
  for (int time = 0; time < 100; time++) clip.next(frozen, kNoise);
  const double agreement = psnr(clip.next(frozen, kNoise), run(frozen, kNoise));
  ck_assert_msg(agreement > 45, "%.1f dB", agreement);
}

TEST(a_still_scene_neither_drifts_nor_softens_in_a_thousand_frames) {
  const Picture clean = scene_at(kGrey, 96, 64, 0, 0);
  for (const double sigma : {20.0, -1.0}) {
    Clip clip(clean);
    std::array<double, 10> scores{};
    // Each hundred has the same noise, or chance would move a score by a tenth of a decibel.
    for (int time = 0; time < 1000; time++)
      scores[time / 100] +=
          psnr(clip.next(clean.with_noise(20, time % 100 + 1), {.sigma = sigma}), clean) / 100;
    ck_assert_msg(scores.back() > scores[1] - 0.05 && scores.back() > scores[0],
                  "%.2f, %.2f and at last %.2f dB", scores[0], scores[1], scores.back());
  }
}

TEST(after_a_reset_a_frame_is_a_first_one) {
  const Picture clean = scene_at(GST_VIDEO_FORMAT_NV12, 128, 96, 0, 0);
  Clip clip(clean);
  const Picture first = clip.next(clean.with_noise(10), {});
  for (unsigned seed = 2; seed < 6; seed++) clip.next(clean.with_noise(25, seed), {});
  clip.reset();
  ck_assert(clip.next(clean.with_noise(10), {}) == first);
}

}  // namespace
}  // namespace cudafilters::test
