// The functions that fit/defaults.py fits on simulated cameras. They act only on measured noise.
#pragma once

#include "kernels/denoise/perceptron.h"

namespace cudafilters::denoise {

constexpr int kFrameFeatures = 109;
constexpr int kRateFeatures = 13;
constexpr int kContextFeatures = 17;
constexpr int kLevelFeatures = 25 + kContextFeatures;
constexpr int kBlendFeatures = 28 + kContextFeatures;

// Each comment names the file that makes the function's features and uses its outputs.
struct FittedEstimator {
  // noise/fit.h: whether a frame is unrelated to the previous one.
  Perceptron<kFrameFeatures, 8, 8, 4> cut;
  // noise/fit.h: the noise of one frame.
  Perceptron<kFrameFeatures, 48, 32, 56> noise;
  // noise/track.h: how far the running model moves towards that.
  Perceptron<kRateFeatures, 16, 8, 4> rate;
};

struct Fitted : FittedEstimator {
  // noise/make_profile.h: how much stronger and flatter a spectrum the filters are given.
  Perceptron<kContextFeatures, 16, 8, 4> shape;
  // noise/map_levels.h: the level that each filter assumes in a region.
  Perceptron<kLevelFeatures, 24, 16, 4> levels;
  // blend/weights.h: how much of the input and of the previous output a region gets.
  Perceptron<kBlendFeatures, 24, 16, 4> blend;
};

extern const Fitted kFitted;

}  // namespace cudafilters::denoise
