// The stages that act on measured noise, each against its plain reference.
#include "kernels/denoise/bm3d/bm3d.h"
#include "kernels/denoise/noise/fit.h"
#include "tests/kernels/denoise_stage.h"
#include "tests/reference/regions.h"
#include "tests/support/instruction_sets.h"

namespace cudafilters::test {
namespace {

// The values are logs, so this is half a percent.
void expect_like(const denoise::noise::TrackedNoise& actual,
                 const reference::TrackedNoise& expected, const std::string& name) {
  const auto expect = [&](const char* part, const float* values, const Matrix& wanted) {
    for (int i = 0; i < wanted.width() * wanted.height(); i++) {
      const double value = wanted(i % wanted.width(), i / wanted.width());
      ck_assert_msg(std::abs(values[i] - value) <= 0.005, "%s: %s[%d] is %g, not %g", name.c_str(),
                    part, i, values[i], value);
    }
  };
  ck_assert_msg(actual.is_noisy == expected.is_noisy && actual.continues == expected.continues,
                "%s", name.c_str());
  if (!expected.is_noisy) return;
  expect("fine", actual.model.fine, expected.model.fine);
  expect("coarse", actual.model.coarse, expected.model.coarse);
  expect("level_function", actual.model.level_function, expected.model.level_function);
  expect("context", actual.context.features.data(),
         {denoise::kContextFeatures, 1, [&](int i, int) { return expected.context.at(i); }});
}

// Returns the noise of luma after each frame.
std::vector<reference::TrackedNoise> expect_estimates_like_reference(
    int frames, double pan, const std::function<Picture(int)>& frame_at) {
  std::mt19937 random(7);
  Stage stage(frame_at(0));
  denoise::noise::NoiseEstimator estimator(stage.layout, stage.upload(denoise::kFitted),
                                           stage.executor, stage.workspace);
  reference::NoiseEstimator plain;
  std::vector<reference::TrackedNoise> lumas;
  Planes previous;
  for (int time = 0; time < frames; time++) {
    const Picture frame = frame_at(time);
    const reference::MotionField motion = rough_pan(frame, pan, random);
    const std::vector expected = plain.estimate(frame.image(), motion);

    const Resident in(frame, backend_under_test());
    estimator.select_patches(in.image());
    const denoise::noise::Measurement measurement = estimator.estimate(
        in.image(), previous, time > 0 ? stage.upload(motion) : denoise::MotionField{});
    const std::vector actual = download(measurement.tracks, expected.size(), backend_under_test());
    previous = stage.upload(channels_of(frame));
    for (size_t i = 0; i < expected.size(); i++) {
      expect_like(
          actual[i], expected[i],
          frame.describe() + ", frame " + std::to_string(time) + ", channel " + std::to_string(i));
    }
    lumas.push_back(expected[0]);
  }
  return lumas;
}

TEST(the_estimate_of_white_noise_is_like_the_reference) {
  for (const GstVideoFormat format : kFormats) {
    // The sigma steps up, frame 4 is repeated, and the last frame is of another scene.
    const std::vector lumas = expect_estimates_like_reference(8, 1.3, [&](int frame) {
      const int time = frame < 5 ? frame : frame < 7 ? frame - 1 : 400;
      return scene_at(format, 150, 118, time, 1.3).with_noise(time < 2 ? 6 : 14, time + 1);
    });
    ck_assert(lumas[6].continues && !lumas[7].continues);
  }
}

TEST(the_estimate_of_coloured_noise_and_blotches_is_like_the_reference) {
  const auto level = [](int, double sample) { return 2 + sample / 30; };
  const Picture clean = steps(GST_VIDEO_FORMAT_Y444);
  const reference::NoiseModel model =
      expect_estimates_like_reference(
          3, 0,
          [&](int time) {
            return with_blotches(with_blotches(clean, 4, level, time + 1), 0.7, level, time + 9);
          })
          .back()
          .model;
  ck_assert(model.fine(1, 0) > model.fine(7, 0) + std::log(3) && model.coarse(1, 0) > std::log(3));
  ck_assert(model.level_function(6, 0) > model.level_function(1, 0) + std::log(1.5));
}

TEST(the_estimate_is_like_the_reference_with_patchy_noise_bars_a_ramp_and_clipping) {
  // This size has more typical patches than are measured.
  const Picture clean = Picture::flat(kGrey, 640, 420, 30);
  expect_estimates_like_reference(3, 0, [&](int time) {
    // As a codec does, a third of the blocks repeat the first frame's noise.
    const Picture old_noise = clean.with_noise(16, 1);
    const Picture new_noise = clean.with_noise(16, time + 1);
    Picture frame = clean;
    frame.fill([&](int, int x, int y) {
      if (y < 40) return 16.0;
      if (y >= 390) return 60 + x * 0.3;
      return ((x / 32 + y / 32) % 3 == 0 ? old_noise : new_noise).at(0, x, y);
    });
    return frame;
  });
}

// The frame is read from the image, and the previous one from planes, which must not round it.
TEST(patches_that_repeat_have_no_difference_in_any_format) {
  using namespace denoise::noise;
  for (const GstVideoFormat format : kFormats) {
    const Picture clean = Picture::flat(format, 320, 160, 120);
    const Picture frozen = clean.with_noise(3, 9);
    Stage stage(clean);
    NoiseEstimator estimator(stage.layout, stage.upload(denoise::kFitted), stage.executor,
                             stage.workspace);
    const denoise::MotionField still =
        stage.upload(reference::MotionField{Matrix(41, 21), Matrix(41, 21)});
    Planes previous;
    for (int time = 0; time < 2; time++) {
      const Picture fresh = clean.with_noise(10, time + 1);
      Picture frame = clean;
      frame.fill([&](int component, int x, int y) {
        return (y < 44 ? frozen : fresh).at(component, x, y);
      });
      const Resident in(frame, backend_under_test());
      estimator.select_patches(in.image());
      estimator.estimate(in.image(), previous, time > 0 ? still : denoise::MotionField{});
      previous = stage.upload(channels_of(frame));
    }
    const Summary luma = download(estimator.summary().channels, 1, backend_under_test())[0];
    const Statistics& flat = luma.of[kFlat][kDifference];
    ck_assert(luma.flat_patches > 0 && luma.of[kTypical][kDifference].mean_gradient > 0.5);
    ck_assert_msg(flat.mean_gradient == 0 && flat.dispersions[denoise::kLow] == 0, "%s: %g",
                  clean.describe().c_str(), flat.mean_gradient);
  }
}

double max_difference(const Table<denoise::Levels>& actual,
                      const reference::Regions::Levels& expected) {
  const std::vector values = download(actual.data, actual.size(), backend_under_test());
  ck_assert(actual.width == expected.noise.width() && actual.height == expected.noise.height());
  double worst = 0;
  for (int i = 0; i < std::ssize(values); i++) {
    for (const auto& [value, wanted] :
         {std::pair{values[i].noise, &expected.noise}, std::pair{values[i].merge, &expected.merge},
          std::pair{values[i].fine, &expected.fine},
          std::pair{values[i].coarse, &expected.coarse}}) {
      const double difference = std::abs(value - (*wanted)(i % actual.width, i / actual.width));
      worst = std::isnan(difference) ? HUGE_VAL : std::max(worst, difference);
    }
  }
  return worst;
}

// The stages from the estimator to the blend. The clean scene stands in for BM3D's estimate.
class MeasuredStages {
 public:
  explicit MeasuredStages(const Picture& shape) : stage_(shape) {}

  void expect_like_reference(const Picture& clean, const Picture& noisy) {
    const reference::MotionField motion = rough_pan(noisy, 1.3, random_);
    const std::vector<Matrix> inputs = channels_of(noisy);
    const std::vector tracks = plain_estimator_.estimate(noisy.image(), motion);
    // A first frame leaves the same mean at any sigma, and this test has only one more.
    plain_filter_.merge(noisy.image(), inputs, {1, 1, 1}, motion);

    const Resident in(noisy, backend_under_test());
    const Planes input = stage_.upload(inputs);
    const Planes previous = stage_.upload(previous_inputs_);
    const auto field = previous_inputs_.empty() ? denoise::MotionField{} : stage_.upload(motion);
    estimator_.select_patches(in.image());
    const auto measurement = estimator_.estimate(in.image(), previous, field);
    denoise::blend::Evidence evidence{
        .noise = profiler_.profile(measurement, {},
                                   denoise::bm3d::make_plan(noisy.image(), {}).passes, {}),
        .levels = {},
        .prediction = filter_.predict(input, previous, field),
        .variances = {}};
    evidence.levels = profiler_.map_levels(evidence.noise, measurement, evidence.prediction);
    filter_.merge(input, evidence.noise, evidence.levels);

    std::vector<Matrix> variances;
    std::vector<Matrix> coarse_before;
    std::vector<Matrix> coarse_after;
    for (const Matrix& plane : inputs) {
      const auto tiles = [&](const std::function<double(int, int)>& value) {
        return Matrix(plane.width() / 4, plane.height() / 4, value);
      };
      variances.push_back(tiles([](int x, int y) { return 0.3 + (x + 2 * y) % 7 * 0.1; }));
      coarse_before.push_back(tiles([](int x, int y) { return std::sin(x + 2 * y); }));
      coarse_after.push_back(tiles([](int, int) { return 0; }));
      evidence.variances[variances.size() - 1] =
          stage_.upload<float>(plane.width() / 4, plane.height() / 4, variances.back());
    }
    const std::vector<Matrix> fine = channels_of(clean);
    const Planes& output =
        blender_.blend(input, stage_.upload(fine),
                       {stage_.upload(coarse_before), stage_.upload(coarse_after)}, evidence);

    outputs_.resize(inputs.size(), inputs[0]);
    for (int i = 0; i < std::ssize(inputs); i++) {
      std::optional<reference::History> history;
      if (!previous_inputs_.empty())
        history = {previous_inputs_[i], plain_filter_.predictions[i],
                   plain_filter_.prior_variances[i], motion};
      ck_assert(tracks[i].continues == history.has_value());
      const reference::Regions regions(noisy.image(), i, tracks[i], history);
      const Matrix blotches = reference::upsampled(coarse_before[i]);
      outputs_[i] = regions.blend({blotches.width(), blotches.height(),
                                   [&](int x, int y) { return fine[i](x, y) - blotches(x, y); }},
                                  outputs_[i], variances[i]);
      const double share = max_difference(evidence.levels.regions[i], regions.levels());
      const double error = test::max_difference(output[i], outputs_[i], stage_.centre_of(i));
      ck_assert_msg(share < 0.01 && error < 0.05,
                    "%s, channel %d: levels are off by %.4f, and samples by %.3f",
                    noisy.describe().c_str(), i, share, error);
    }
    previous_inputs_ = inputs;
  }

 private:
  std::mt19937 random_{8};
  Stage stage_;
  const denoise::Fitted* fitted_ = stage_.upload(denoise::kFitted);
  denoise::noise::NoiseEstimator estimator_{stage_.layout, fitted_, stage_.executor,
                                            stage_.workspace};
  denoise::noise::NoiseProfiler profiler_{stage_.layout, fitted_, stage_.executor,
                                          stage_.workspace};
  denoise::temporal::TemporalFilter filter_{stage_.layout, stage_.executor, stage_.workspace};
  denoise::blend::Blender blender_{stage_.layout, fitted_, stage_.executor, stage_.workspace};
  reference::NoiseEstimator plain_estimator_;
  reference::TemporalFilter plain_filter_;
  std::vector<Matrix> previous_inputs_, outputs_;
};

void expect_levels_and_blend_like_reference(GstVideoFormat format, int width, int height) {
  MeasuredStages stages(Picture(format, width, height));
  for (int time = 0; time < 2; time++) {
    const Picture clean = scene_at(format, width, height, time, 1.3);
    stages.expect_like_reference(
        clean, with_blotches(
                   clean, 0.6, [](int, double level) { return 4 + level / 20; }, time + 1));
  }
}

TEST(the_levels_and_the_blend_are_like_the_reference_at_every_sample) {
  // The planes end in half a region.
  for (const GstVideoFormat format : kFormats)
    expect_levels_and_blend_like_reference(format, 88, 68);
}

// The CPU takes 32 regions at a time. Luma has two such batches and a part, and chroma has one and
// half a region.
TEST_IF(backend_under_test() == Backend::Kind::kCpu,
        the_levels_and_the_blend_have_no_seams_in_any_instruction_set) {
  in_every_instruction_set(
      [] { expect_levels_and_blend_like_reference(GST_VIDEO_FORMAT_I420, 520, 40); });
}

TEST_IF(backend_under_test() == Backend::Kind::kCpu,
        the_estimate_is_like_the_reference_in_every_instruction_set) {
  in_every_instruction_set([] {
    expect_estimates_like_reference(2, 1.3, [](int time) {
      return scene_at(GST_VIDEO_FORMAT_NV12, 150, 118, time, 1.3).with_noise(6, time + 1);
    });
  });
}

}  // namespace
}  // namespace cudafilters::test
