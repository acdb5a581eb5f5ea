// The noise that is left in each block for BM3D to remove.
#pragma once

#include <cmath>

#include "kernels/denoise/frame_noise.h"

namespace cudafilters::denoise::noise {

// Runs for each block of each channel.
struct MapSigma {
  FrameNoise noise;
  Planes variances;  // of each tile after the merge; empty if there was none
  // Output.
  Planes sigma_maps;  // relative to the channel's sigma

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!sigma_maps[channel].contains(x, y)) return;
    const bool is_merged = !variances[0].empty();
    float variance = is_merged ? 0 : 1;
    for (int i = 0; is_merged && i < 4; i++)
      variance += variances[channel].at(x + i % 2, y + i / 2) / 4;
    sigma_maps[channel].at(x, y) = noise.relative_sigma(channel, x, y) * sqrtf(variance);
  }
};

}  // namespace cudafilters::denoise::noise
