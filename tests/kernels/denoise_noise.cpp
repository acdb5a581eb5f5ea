// The whole denoiser on noise that it has to measure.
#include <cmath>

#include "tests/kernels/bm3d_checks.h"
#include "tests/kernels/denoise_scenes.h"

namespace cudafilters::test {
namespace {

float measure(const Picture& noisy, float strength = 1) {
  const auto denoiser =
      denoise::make_denoiser(noisy.image(), {Preset::kFast}, {backend_under_test()});
  denoise_with(*denoiser, backend_under_test(), noisy, {.strength = strength});
  return denoiser->luma_sigma();
}

TEST(strength_multiplies_the_noise_level) {
  const Picture noisy = Picture::scene(GST_VIDEO_FORMAT_NV12, 96, 80).with_noise(20);
  ck_assert(run(noisy, {.sigma = 10, .chroma_sigma = 4, .strength = 2}) ==
            run(noisy, {.sigma = 20, .chroma_sigma = 8}));
  ck_assert(std::abs(measure(noisy, 2) - 2 * measure(noisy)) < 1e-3);
}

TEST(white_noise_is_measured) {
  for (const GstVideoFormat format : {kGrey, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_BGRA,
                                      GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_GRAY16_LE}) {
    const Picture clean = Picture::scene(format, 900, 700);
    for (const float sigma : {5.0F, 10.0F, 25.0F}) {
      const Picture noisy = clean.with_noise(sigma);
      const float measured = measure(Picture::flat(format, 900, 700, 120).with_noise(sigma));
      ck_assert_msg(std::abs(measured / sigma - 1) < 0.02, "%s: %g measured as %g",
                    noisy.describe().c_str(), sigma, measured);
      const double lead = psnr(run(noisy, {}, {Preset::kFast}), clean) -
                          psnr(run(noisy, {.sigma = sigma}, {Preset::kFast}), clean);
      ck_assert_msg(lead > -0.1, "%s, sigma %g: %.2f dB", noisy.describe().c_str(), sigma, lead);
    }
  }
}

TEST(noise_below_one_level_is_measured_in_deep_samples) {
  for (const auto& [format, sigma] :
       {std::pair{GST_VIDEO_FORMAT_GRAY16_LE, 0.05}, std::pair{GST_VIDEO_FORMAT_I420_10LE, 0.5},
        std::pair{GST_VIDEO_FORMAT_RGBA64_LE, 0.05}, std::pair{GST_VIDEO_FORMAT_I420_12LE, 0.2}}) {
    const float measured = measure(Picture::flat(format, 400, 300, 120).with_noise(sigma));
    ck_assert_msg(std::abs(measured / sigma - 1) < 0.04, "%g measured as %g", sigma, measured);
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

double rms_gap(const Picture& a, const Picture& b, int component, int left, int right) {
  const auto part = [&](const Picture& picture) {
    const Plane plane = picture.image().planes[component];
    return Plane{&plane.at(left, 0), plane.stride, plane.step, right - left, plane.height};
  };
  return std::sqrt(mean_squared_error(part(a), part(b)));
}

TEST(correlated_noise_is_measured_and_removed_by_every_method) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_P010_10LE}) {
    const Picture clean = steps(format);
    const Picture noisy = with_blotches(clean, 0.7, [](int, double) { return 8; });
    ck_assert_msg(std::abs(measure(noisy) / 8 - 1) < 0.1, "%g", measure(noisy));
    for (const Method& method : {Method{}, Method{Preset::kBest, Basis::kPreset, 6},
                                 Method{Preset::kFast, Basis::kFourier}}) {
      const double measured = psnr(run(noisy, {}, method), clean);
      const double as_white = psnr(run(noisy, {.sigma = 8}, method), clean);
      ck_assert_msg(measured > as_white + 5, "%s: %.1f dB, and as white noise %.1f",
                    describe(noisy, {}, method).c_str(), measured, as_white);
    }
  }
}

TEST(noise_that_grows_with_brightness_is_removed_without_losing_dark_detail) {
  Picture clean = steps(kGrey);
  const Picture plain = clean;
  clean.fill([&](int, int x, int y) {
    return plain.at(0, x, y) + (x < 80 && y < 80 ? 3 * std::sin(x * 0.9 + y * y * 0.01) : 0);
  });
  const Picture noisy = with_blotches(clean, 0.1, [](int, double level) { return 2 + level / 25; });
  const Picture measured = run(noisy, {});
  ck_assert(rms_gap(measured, clean, 0, 400, 480) <
            rms_gap(run(noisy, {.sigma = 4}), clean, 0, 400, 480) / 3);
  ck_assert(rms_gap(measured, clean, 0, 0, 80) <
            0.85 * rms_gap(run(noisy, {.sigma = 10}), clean, 0, 0, 80));
}

TEST(blotches_larger_than_a_block_are_removed) {
  const Picture clean = Picture::flat(GST_VIDEO_FORMAT_Y444, 400, 320, 120);
  const auto frame = [&](unsigned seed) {
    return with_blotches(
               clean, 4, [](int, double) { return 4; }, seed)
        .with_noise(3, seed);
  };
  const double alone = rms_gap(run(frame(1), {}), clean, 1, 0, 400);
  ck_assert_msg(alone < 2.8, "%g", alone);
  Clip clip(clean);
  for (unsigned seed = 1; seed < 8; seed++) clip.next(frame(seed), {});
  const Picture last = clip.next(frame(8), {});
  ck_assert_msg(rms_gap(last, clean, 0, 0, 400) < 2.8, "%g", rms_gap(last, clean, 0, 0, 400));
}

TEST(highlights_text_and_bars_with_a_codecs_noise_do_not_fool_it) {
  const Picture noisy = Picture::flat(kGrey, 640, 360, 90).with_noise(10);
  const Picture bars = Picture::flat(kGrey, 640, 360, 16).with_noise(0.4);
  Picture picture = noisy;
  picture.fill([&](int, int x, int y) {
    if (y < 50 || y >= 310) return bars.at(0, x, y);
    if (x < 200) return 255.0;
    return y < 90 ? (x / 3 + y / 5) % 3 == 0 ? 235.0 : 40.0 : noisy.at(0, x, y);
  });
  ck_assert_msg(std::abs(measure(picture) - 10) < 0.4, "%g", measure(picture));
}

TEST(a_flat_overlay_does_not_hide_the_noise_when_the_scene_gets_as_bright) {
  const Picture overlay = Picture::flat(kGrey, 320, 240, 210).with_noise(0.5);
  Clip clip(overlay, {Preset::kFast});
  for (int time = 0; time < 6; time++) {
    const int light = time < 5 ? 110 : 205;
    const Picture noisy = Picture::flat(kGrey, 320, 240, light).with_noise(12, time + 1);
    Picture picture = noisy;
    picture.fill([&](int, int x, int y) { return (y < 24 ? overlay : noisy).at(0, x, y); });
    const Picture out = clip.next(picture, {});
    double error = 0;
    for (int x = 0; x < 320; x++) error += std::abs(out.at(0, x, 140) - light) / 320;
    ck_assert_msg(error < 1.5, "frame %d is %.1f levels off", time, error);
  }
}

TEST(clipping_does_not_lower_the_measurement) {
  for (const GstVideoFormat format : {kGrey, GST_VIDEO_FORMAT_RGB}) {
    const float measured = measure(Picture::flat(format, 400, 300, 15).with_noise(25));
    ck_assert_msg(std::abs(measured / 25 - 1) < 0.06, "%g", measured);
  }
}

TEST(the_measurement_ignores_key_frames_and_repeats_but_follows_a_gain_change) {
  const Picture clean = steps(kGrey);
  Clip clip(clean, {Preset::kFast});
  unsigned seed = 0;
  const auto after = [&](double sigma) {
    clip.next(clean.with_noise(sigma, ++seed), {});
    return clip.luma_sigma() / sigma;
  };
  for (int i = 0; i < 20; i++) {
    after(i % 8 == 5 ? 12 : 4);
    ck_assert_msg(std::abs(clip.luma_sigma() / 4 - 1) < 0.05, "frame %d: %g", i, clip.luma_sigma());
  }
  const float before = clip.luma_sigma();
  for (int i = 0; i < 6; i++) clip.next(clean.with_noise(4, seed), {});
  ck_assert(clip.luma_sigma() == before);
  for (const double sigma : {16.0, 4.0}) {
    for (int i = 0; i < 14; i++) after(sigma);
    ck_assert(std::abs(after(sigma) - 1) < 0.08);
  }
}

TEST(chroma_is_measured_at_once_when_its_level_is_no_longer_given) {
  const Picture clean = Picture::scene(GST_VIDEO_FORMAT_NV12, 320, 240);
  Clip clip(clean, {Preset::kFast});
  unsigned seed = 0;
  while (seed < 5) clip.next(clean.with_noise(15, ++seed), {.chroma_sigma = 0});
  for (int i = 0; i < 3; i++) {
    const Picture out = clip.next(clean.with_noise(15, ++seed), {});
    const double error = mean_squared_error(out.image().planes[1], clean.image().planes[1]);
    ck_assert_msg(error < 15 * 15 / 8.0, "frame %d: %.1f", i, error);
  }
}

TEST(texture_that_moves_is_not_taken_for_noise) {
  // Even, but stronger one way than the other, as water is.
  const Matrix grain = blotches(400, 800, 1.2, 1);
  Picture frame(kGrey, 320, 240);
  Clip clip(frame);
  for (int i = 0; i < 6; i++) {
    frame.fill([&](int, int x, int y) { return 120 + 12 * grain(x + 3 * i, 3 * y); });
    const double change = psnr(clip.next(frame, {}), frame);
    ck_assert_msg(change > 45 || i == 0, "frame %d: %.1f dB", i, change);
  }
}

}  // namespace
}  // namespace cudafilters::test
