// Steadies the model from frame to frame: a running median, and then an exponential mean.
#pragma once

#include "kernels/denoise/noise/fit.h"

namespace cudafilters::denoise::noise {

constexpr int kModelValues = sizeof(NoiseModel) / sizeof(float);

// For each value of a model, its latest fits. The newest comes first.
struct RecentFits {
  float values[kModelValues][tuning::kMedianFrames];
};

// Runs for each value of each channel's model.
struct SmoothModel {
  const FrameFit* fits;
  bool restarts;
  // These are updated in place.
  RecentFits* recent_fits;
  NoiseModel* models;

  // The median is the greatest value that fewer than half are below. None is negative.
  HOST_DEVICE static float median(const float (&values)[tuning::kMedianFrames]) {
    float middle = 0;
    for (const float value : values) {
      int below = 0;
      for (const float other : values) below += other < value ? 1 : 0;
      if (2 * below < tuning::kMedianFrames) middle = max(middle, value);
    }
    return middle;
  }

  HOST_DEVICE void operator()(int index, int /*y*/, int channel) const {
    if (fits[channel].is_repeat && !restarts) return;
    const float latest = reinterpret_cast<const float*>(&fits[channel].model)[index];
    auto& recent = recent_fits[channel].values[index];
    for (int i = tuning::kMedianFrames - 1; i >= 0; i--)
      recent[i] = i == 0 || restarts ? latest : recent[i - 1];
    float& smooth = reinterpret_cast<float*>(&models[channel])[index];
    smooth = restarts ? latest : mix(smooth, median(recent), tuning::kSmoothingRate);
  }
};

}  // namespace cudafilters::denoise::noise
