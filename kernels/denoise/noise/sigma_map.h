// The noise that is left in each block for BM3D to remove.
#pragma once

#include <cmath>

#include "kernels/denoise/frame_noise.h"
#include "kernels/denoise/tuning.h"

namespace cudafilters::denoise::noise {

// Runs for each block of each channel.
struct MapSigma {
  const NoiseProfile* profiles;
  LevelMap levels;
  Planes variances;  // of each tile after the merge; empty if there was none
  // Output.
  SigmaMaps maps;

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!maps.fine[channel].contains(x, y)) return;
    const bool is_merged = !variances[0].empty();
    float variance = is_merged ? 0 : 1;
    for (int i = 0; is_merged && i < 4; i++)
      variance += variances[channel].at(x + i % 2, y + i / 2) / 4;
    const Levels own = levels.at_block(channel, x, y);
    maps.fine[channel].at(x, y) = own.fine * sqrtf(variance);
    maps.coarse[channel].at(x, y) = own.coarse * sqrtf(variance);
    const NoiseProfile& profile = profiles[channel];
    maps.settled[channel].at(x, y) =
        profile.is_measured && variance < tuning::kSettledVariance &&
        profile.sigma * own.noise * sqrtf(variance) < tuning::kSettledSigma;
  }
};

}  // namespace cudafilters::denoise::noise
