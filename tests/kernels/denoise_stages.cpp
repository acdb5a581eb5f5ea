// The stages round BM3D, each alone against its plain reference, and the memory between them.
#include <cmath>
#include <random>

#include "kernels/denoise/bm3d/bm3d.h"
#include "kernels/denoise/pipeline.h"
#include "tests/kernels/bm3d_checks.h"
#include "tests/kernels/denoise_scenes.h"
#include "tests/reference/noise.h"

namespace cudafilters::test {
namespace {

using denoise::MotionVector;
using denoise::Planes;

constexpr std::array kFormats = {kGrey, GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_YUY2,
                                 GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_P010_10LE};

// What a stage runs on, and conversions between its planes and the reference's matrices.
struct Stage {
  explicit Stage(const Picture& shape) : layout(shape.image(), 11) {}

  template <typename T>
  Table<T> upload(int width, int height, const std::function<T(int, int)>& value) {
    std::vector<T> values(static_cast<size_t>(width) * height);
    for (int i = 0; i < width * height; i++) values[i] = value(i % width, i / width);
    Table<T> table;
    workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
      table = arenas.history.table<T>(width, height);
    });
    workspace.upload<T>(table.data, values, nullptr);
    return table;
  }

  // The reference's levels are not centred.
  [[nodiscard]] double centre_of(int channel) const {
    if (layout.colour != Colour::kRgb) return denoise::kMidLevel;
    return channel == 0 ? denoise::kMidLevel * std::sqrt(3) : 0;
  }

  Planes upload(const std::vector<Matrix>& channels) {
    Planes planes;
    for (int i = 0; i < std::ssize(channels); i++) {
      planes[i] = upload<float>(channels[i].width(), channels[i].height(),
                                [&](int x, int y) { return channels[i](x, y) - centre_of(i); });
    }
    return planes;
  }

  denoise::MotionField upload(const reference::MotionField& field) {
    return upload<MotionVector>(field[0].width(), field[0].height(), [&](int x, int y) {
      return MotionVector{static_cast<int16_t>(4 * field[0](x, y)),
                          static_cast<int16_t>(4 * field[1](x, y))};
    });
  }

  Executor executor{{backend_under_test()}};
  Workspace workspace{backend_under_test()};
  denoise::Layout layout;
};

std::vector<Matrix> channels_of(const Picture& picture) {
  std::vector<Matrix> channels;
  for (int i = 0; i < 3 && !picture.image().planes[i].empty(); i++)
    channels.push_back(reference::padded_channel(picture.image(), i));
  return channels;
}

// A pan, in quarters of a pixel, with one vector in four a little off.
reference::MotionField rough_pan(const Picture& frame, double pan, std::mt19937& random) {
  const auto part = [&](double speed) {
    return Matrix(
        ceil_div(frame.info().width, 8) + 1, ceil_div(frame.info().height, 8) + 1,
        [&](int, int) { return std::round(4 * speed) / 4 + (random() % 4 == 0 ? 0.25 : 0); });
  };
  return {part(pan), part(-pan / 3)};
}

double max_difference(const Table<float>& actual, const Matrix& expected, double offset = 0) {
  const std::vector<float> values = download(actual.data, actual.size(), backend_under_test());
  ck_assert(actual.width == expected.width() && actual.height == expected.height());
  double worst = 0;
  for (int i = 0; i < std::ssize(values); i++) {
    const double difference = values[i] + offset - expected(i % actual.width, i / actual.width);
    worst = std::isnan(difference) ? HUGE_VAL : std::max(worst, std::abs(difference));
  }
  return worst;
}

TEST(every_motion_vector_is_the_references) {
  // The last size has enough vectors for the GPU to search them with small teams.
  for (const auto& [width, height, pan] : {std::tuple{13, 21, 0.6}, std::tuple{97, 70, 0.0},
                                           std::tuple{168, 131, 2.3}, std::tuple{533, 500, 21.3}}) {
    const auto frame = [&, width = width, height = height, pan = pan](int time) {
      return scene_at(GST_VIDEO_FORMAT_NV12, width, height, time, pan);
    };
    const Picture noisy = frame(1).with_noise(10);
    const Matrix current(width, height, [&](int x, int y) { return noisy.at(0, x, y); });
    const Picture clean = frame(0);
    const Matrix previous(width, height, [&](int x, int y) { return clean.at(0, x, y); });
    const reference::MotionField expected = reference::find_motion(current, previous);

    Stage stage(noisy);
    const Resident in(noisy, backend_under_test());
    denoise::temporal::MotionEstimator estimator(stage.layout, stage.executor, stage.workspace);
    const denoise::MotionField field =
        estimator.estimate(in.image(), stage.upload(channels_of(clean))[0]);
    const std::vector actual = download(field.data, field.size(), backend_under_test());
    ck_assert(field.width == expected[0].width() && field.height == expected[0].height());
    for (int i = 0; i < std::ssize(actual); i++) {
      const int x = i % field.width;
      const int y = i / field.width;
      if (actual[i].x == 4 * expected[0](x, y) && actual[i].y == 4 * expected[1](x, y)) continue;
      ck_abort_msg("%dx%d: vector %d,%d is %d,%d quarters, not %g,%g", width, height, x, y,
                   actual[i].x, actual[i].y, 4 * expected[0](x, y), 4 * expected[1](x, y));
    }
  }
}

TEST(the_merge_is_like_the_reference_at_every_sample) {
  constexpr double kSigma = 12;
  std::mt19937 random(6);
  for (const GstVideoFormat format : kFormats) {
    const Picture shape(format, 96, 72);
    Stage stage(shape);
    denoise::noise::NoiseProfiler profiler(stage.layout, stage.executor, stage.workspace);
    denoise::temporal::TemporalFilter filter(stage.layout, stage.executor, stage.workspace);
    const denoise::FrameNoise noise = profiler.profile(
        {}, {.sigma = kSigma}, denoise::bm3d::make_plan(shape.image(), {}).passes, {});
    reference::TemporalFilter expected;
    Planes previous;
    // Frame 2 is repeated, and then comes a cut.
    int frames = 0;
    for (const int time : {0, 1, 2, 2, 3, 90, 91}) {
      const Picture noisy = scene_at(format, 96, 72, time, 1.3).with_noise(kSigma, time + 1);
      const std::vector<Matrix> channels = channels_of(noisy);
      const reference::MotionField motion = rough_pan(noisy, 1.3, random);
      expected.merge(noisy.image(), channels, {kSigma, kSigma, kSigma}, motion);

      const Planes input = stage.upload(channels);
      const denoise::temporal::RunningMean& actual = filter.merge(
          input, previous, frames++ > 0 ? stage.upload(motion) : denoise::MotionField{}, noise);
      previous = input;
      for (int i = 0; i < stage.layout.channels; i++) {
        // Residuals pass through bfloat16, which is good to one part in 256.
        const double levels = max_difference(actual.mean[i], expected.means[i], stage.centre_of(i));
        const double variance = max_difference(actual.variances[i], expected.variances[i]);
        ck_assert_msg(levels < 0.2 && variance < 0.003,
                      "%s, frame %d, channel %d: off by %.3f levels, and %.4f in variance",
                      noisy.describe().c_str(), frames, i, levels, variance);
      }
    }
  }
}

// Each value may be off by a thousandth of its own size and the spectrum's mean together.
void expect_like(const denoise::noise::NoiseModel& actual, const reference::NoiseModel& expected,
                 const std::string& name) {
  const auto expect = [&](const char* part, const float* values, const Matrix& wanted,
                          double unit) {
    for (int i = 0; i < wanted.width() * wanted.height(); i++) {
      const double value = wanted(i % wanted.width(), i / wanted.width());
      ck_assert_msg(std::abs(values[i] - value) <= 0.001 * (value + unit),
                    "%s: %s[%d] is %g, not %g", name.c_str(), part, i, values[i], value);
    }
  };
  const double sigma = expected.fine.mean(0, 0, 8);
  expect("fine", actual.fine, expected.fine, sigma);
  expect("coarse", actual.coarse, expected.coarse, sigma);
  expect("level_function", actual.level_function, expected.level_function, 0);
  expect("patchiness", &actual.patchiness,
         Matrix(1, 1, [&](int, int) { return expected.patchiness; }), 1);
}

// Returns the last frame's model of luma.
reference::NoiseModel expect_estimates_like_reference(int frames, double pan,
                                                      const std::function<Picture(int)>& frame_at) {
  std::mt19937 random(7);
  Stage stage(frame_at(0));
  denoise::noise::NoiseEstimator estimator(stage.layout, stage.executor, stage.workspace);
  reference::NoiseEstimator plain;
  std::vector<reference::NoiseModel> expected;
  Planes previous;
  for (int time = 0; time < frames; time++) {
    const Picture frame = frame_at(time);
    const reference::MotionField motion = rough_pan(frame, pan, random);
    expected = plain.estimate(frame.image(), motion);

    const Resident in(frame, backend_under_test());
    const denoise::noise::Measurement measurement = estimator.estimate(
        in.image(), previous, time > 0 ? stage.upload(motion) : denoise::MotionField{}, true);
    const std::vector actual = download(measurement.models, expected.size(), backend_under_test());
    previous = stage.upload(channels_of(frame));
    for (size_t i = 0; i < expected.size(); i++) {
      expect_like(
          actual[i], expected[i],
          frame.describe() + ", frame " + std::to_string(time) + ", channel " + std::to_string(i));
    }
  }
  return expected[0];
}

TEST(the_estimate_of_white_noise_is_like_the_reference) {
  for (const GstVideoFormat format : kFormats) {
    // The sigma steps up, and frame 4 is repeated.
    expect_estimates_like_reference(7, 1.3, [&](int frame) {
      const int time = frame < 5 ? frame : frame - 1;
      return scene_at(format, 150, 118, time, 1.3).with_noise(time < 2 ? 6 : 14, time + 1);
    });
  }
}

TEST(the_estimate_of_coloured_noise_and_blotches_is_like_the_reference) {
  const auto level = [](int, double sample) { return 2 + sample / 30; };
  const Picture clean = steps(GST_VIDEO_FORMAT_Y444);
  const reference::NoiseModel model = expect_estimates_like_reference(3, 0, [&](int time) {
    return with_blotches(with_blotches(clean, 4, level, time + 1), 0.7, level, time + 9);
  });
  ck_assert(model.fine(1, 0) > 3 * model.fine(7, 0) && model.coarse(1, 0) > 3);
  ck_assert(model.level_function(6, 0) > 1.5 * model.level_function(1, 0));
}

TEST(the_estimate_is_like_the_reference_with_patchy_noise_bars_and_clipping) {
  // This size has more flat patches than are measured, once the noise is known to be patchy.
  const Picture clean = Picture::flat(kGrey, 480, 360, 30);
  const reference::NoiseModel model = expect_estimates_like_reference(4, 0, [&](int time) {
    // As a codec does, a third of the blocks repeat the first frame's noise.
    const Picture old_noise = clean.with_noise(16, 1);
    const Picture new_noise = clean.with_noise(16, time + 1);
    Picture frame = clean;
    frame.fill([&](int, int x, int y) {
      if (y < 40) return 16.0;
      return ((x / 32 + y / 32) % 3 == 0 ? old_noise : new_noise).at(0, x, y);
    });
    return frame;
  });
  ck_assert_msg(model.patchiness > 0.3, "%g", model.patchiness);
}

TEST(no_frame_needs_the_scratch_of_the_one_before) {
  const Picture shape(GST_VIDEO_FORMAT_NV12, 150, 118);
  for (const Method& method : {Method{}, Method{Preset::kFast, Basis::kFourier}}) {
    Clip untouched(shape, method);
    denoise::Pipeline pipeline(shape.image(), method, {backend_under_test()});
    for (int time = 0; time < 5; time++) {
      const Picture noisy =
          scene_at(GST_VIDEO_FORMAT_NV12, 150, 118, time, 1.3).with_noise(12, time + 1);
      ck_assert(denoise_with(pipeline, backend_under_test(), noisy, {.temporal = true}) ==
                untouched.next(noisy, {}));
      const std::vector scratch = pipeline.workspace().allocations(Workspace::Use::kScratch);
      ck_assert(!scratch.empty());
      for (const std::span<std::byte> memory : scratch) {
        // As floats and as halves, these bytes are huge numbers.
        const std::vector junk(memory.size(), std::byte{0x7B});
        pipeline.workspace().upload<std::byte>(memory.data(), junk, nullptr);
      }
    }
  }
}

}  // namespace
}  // namespace cudafilters::test
