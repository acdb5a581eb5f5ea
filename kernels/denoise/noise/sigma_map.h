// The noise that is left in each block for BM3D to remove.
#pragma once

#include <cmath>

#include "kernels/denoise/prediction.h"
#include "kernels/denoise/tuning.h"

namespace cudafilters::denoise::noise {

// Runs for each block of each channel.
struct MapSigma {
  const NoiseProfile* profiles;
  LevelMap levels;
  PerChannel<Table<TilePrior>> priors;  // means nothing in a first frame
  FloatTables variances;                // of each tile after the merge; empty if there was none
  // Output.
  SigmaMaps maps;

  // `variance` is the variance that the merge has left, as a share of one frame's.
  [[nodiscard]] HOST_DEVICE Settling settling(int x, int y, int channel, float relative_sigma,
                                              float variance) const {
    const NoiseProfile& profile = profiles[channel];
    const float sigma = profile.sigma * relative_sigma;
    if (!profile.is_measured || profile.age == 0 ||
        sigma * sqrtf(variance) >= tuning::kSettledSigma)
      return Settling::kUnsettled;
    float difference = 0;
    for (int i = 0; i < 4; i++)
      difference += priors[channel].at(x + i % 2, y + i / 2).frame_difference / 4;
    difference /= squared(sigma / profile.strength);
    if (variance >= tuning::kSettledVariance && difference >= tuning::kRepeatedDifference)
      return Settling::kUnsettled;
    // The bands take turns, which spreads their work over the frames.
    const bool is_due =
        (profile.age + y / tuning::kRematchBandBlocks) % tuning::kRematchFrames == 0;
    return difference < tuning::kUnchangedDifference && !is_due ? Settling::kUnchanged
                                                                : Settling::kSettled;
  }

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!maps.fine[channel].contains(x, y)) return;
    const bool is_merged = !variances[0].empty();
    float variance = is_merged ? 0 : 1;
    for (int i = 0; is_merged && i < 4; i++)
      variance += variances[channel].at(x + i % 2, y + i / 2) / 4;
    const Levels own = levels.at_block(channel, x, y);
    maps.fine[channel].at(x, y) = own.fine * sqrtf(variance);
    maps.coarse[channel].at(x, y) = own.coarse * sqrtf(variance);
    maps.settling[channel].at(x, y) = settling(x, y, channel, own.noise, variance);
  }
};

}  // namespace cudafilters::denoise::noise
