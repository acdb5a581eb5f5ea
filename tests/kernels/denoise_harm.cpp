// With no settings, the denoiser does not make a picture worse. test_bm3d_defaults.py has more such
// cases, on photographs.
#include "tests/kernels/bm3d_checks.h"
#include "tests/kernels/denoise_scenes.h"

namespace cudafilters::test {
namespace {

constexpr GstVideoFormat kNv12 = GST_VIDEO_FORMAT_NV12;

TEST(max_sigma_caps_the_measured_level_and_nothing_else) {
  const Picture noisy = Picture::scene(kNv12, 160, 120).with_noise(20);
  const auto level = [&](const Params& params) {
    Clip clip(noisy);
    clip.next(noisy, params);
    return clip.luma_sigma();
  };
  ck_assert(level({.max_sigma = 5}) == 5 && level({.strength = 3, .max_sigma = 30}) == 30);
  ck_assert(psnr(run(noisy, {.max_sigma = 5}), noisy) > psnr(run(noisy, {}), noisy) + 10);
  ck_assert(run(noisy, {.max_sigma = 0}) == noisy);
  ck_assert(run(noisy, {.max_sigma = 30}) == run(noisy, {}));
  ck_assert(run(noisy, {.sigma = 20, .max_sigma = 5}) == run(noisy, {.sigma = 20}));
}

TEST(more_strength_removes_more) {
  const Picture noisy = scene_at(kNv12, 160, 120, 0, 0).with_noise(10);
  double weaker = HUGE_VAL;
  for (const double strength : {0.25, 0.5, 1.0, 2.0, 4.0}) {
    const double likeness = psnr(run(noisy, {.strength = strength}), noisy);
    ck_assert_msg(likeness < weaker - 0.2, "%.2f dB from the input at %g", likeness, strength);
    weaker = likeness;
  }
}

TEST(the_frame_after_a_cut_is_as_it_would_be_alone) {
  const Picture first = scene_at(kNv12, 192, 128, 0, 0);
  Clip clip(first);
  for (int time = 0; time < 5; time++) clip.next(first.with_noise(25, time + 1), {});
  const Picture other = Picture::scene(kNv12, 192, 128).with_noise(4);
  ck_assert(clip.next(other, {}) == run(other, {}));
}

TEST(steps_in_gain_do_no_harm) {
  std::mt19937 random(3);
  for (const double pan : {0.0, 1.7}) {
    Clip clip(Picture(kGrey, 192, 144));
    double sigma = 0;
    for (int time = 0; time < 36; time++) {
      if (time % 6 == 0)
        sigma = static_cast<double>(time % 12 == 0 ? 12 + random() % 20 : 1 + random() % 3);
      const Picture clean = scene_at(kGrey, 192, 144, time, pan);
      const Picture noisy = clean.with_noise(sigma, time + 1);
      const double score = psnr(clip.next(noisy, {}), clean);
      // A frame whose gain has just fallen is alone, and this scene has no flat part to measure.
      const bool is_alone = time % 12 == 6;
      ck_assert_msg(score >= (is_alone ? std::min(psnr(noisy, clean), 42.0) : psnr(noisy, clean)),
                    "frame %d, at sigma %g: from %.2f to %.2f dB", time, sigma, psnr(noisy, clean),
                    score);
    }
  }
}

TEST(frames_that_agree_prove_that_a_pattern_is_texture) {
  // In one frame, this cannot be told from correlated noise.
  const Picture clean =
      with_blotches(Picture::flat(kGrey, 256, 192, 120), 0.8, [](int, double) { return 10; });
  Clip clip(clean);
  for (int time = 0; time < 10; time++) {
    const Picture noisy = clean.with_noise(2, time + 1);
    const double gain = psnr(clip.next(noisy, {}), clean) - psnr(noisy, clean);
    ck_assert_msg(gain >= 0 || time < 4, "frame %d: %.2f dB", time, gain);
  }
}

TEST(a_faint_change_comes_through_the_previous_output) {
  const Picture before = Picture::flat(kGrey, 128, 96, 100);
  Picture after = before;
  after.fill([](int, int x, int y) { return x >= 48 && x < 80 && y >= 32 && y < 64 ? 104 : 100; });
  Clip clip(before);
  for (int time = 0; time < 39; time++)
    clip.next((time < 25 ? before : after).with_noise(10, time + 1), {});
  const Picture out = clip.next(after.with_noise(10, 40), {});
  const double level =
      Matrix(24, 24, [&](int x, int y) { return out.at(0, 52 + x, 36 + y); }).mean(0, 0, 24);
  ck_assert_msg(level > 103.2, "%.2f", level);
}

}  // namespace
}  // namespace cudafilters::test
