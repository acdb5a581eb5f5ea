// Makes the coarse scale's input: one sample for each tile.
#pragma once

#include "kernels/denoise/convert/samples.h"
#include "kernels/denoise/tile.h"

namespace cudafilters::denoise::bm3d {

// Runs for each sample of each coarse plane.
struct Downscale {
  Planes fine, fine_sigma_maps;
  // Outputs.
  Planes coarse, coarse_sigma_maps;

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!coarse[channel].contains(x, y)) return;
    coarse[channel].at(x, y) =
        load_tile(fine[channel], convert::mirrored(x, fine[channel].width / kTile),
                  convert::mirrored(y, fine[channel].height / kTile))
            .mean();
    // A coarse block takes the mean of the fine blocks at the centres of its four tiles.
    if (!coarse_sigma_maps[channel].contains(x, y)) return;
    float sum = 0;
    for (int i = 0; i < 4; i++)
      sum += fine_sigma_maps[channel].nearest((x + i % 2) * kTile + 1, (y + i / 2) * kTile + 1);
    coarse_sigma_maps[channel].at(x, y) = sum / 4;
  }
};

}  // namespace cudafilters::denoise::bm3d
