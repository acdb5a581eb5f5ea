// Makes the coarse scale's input: one sample for each tile.
#pragma once

#include "kernels/denoise/convert/samples.h"
#include "kernels/denoise/tile.h"

namespace cudafilters::denoise::bm3d {

// Runs for each sample of each coarse plane.
struct Downscale {
  Planes fine;
  FloatTables fine_sigma_maps;
  // Outputs.
  Planes coarse;
  FloatTables coarse_sigma_maps;

  template <typename Sample>
  HOST_DEVICE void downscale(int x, int y, int channel) const {
    const Table<Sample> means = coarse[channel].as<Sample>();
    if (!means.contains(x, y)) return;
    const Tile tile =
        load_tile<Sample>(fine[channel], convert::mirrored(x, fine[channel].width / kTile),
                          convert::mirrored(y, fine[channel].height / kTile));
    store_sample(means.at(x, y), tile.mean());
    // A coarse block takes the mean of the fine blocks at the centres of its four tiles.
    if (!coarse_sigma_maps[channel].contains(x, y)) return;
    float sum = 0;
    for (int i = 0; i < 4; i++)
      sum += fine_sigma_maps[channel].nearest((x + i % 2) * kTile + 1, (y + i / 2) * kTile + 1);
    coarse_sigma_maps[channel].at(x, y) = sum / 4;
  }

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    with_sample_type(fine[0], [&]<typename Sample>(Sample) { downscale<Sample>(x, y, channel); });
  }
};

}  // namespace cudafilters::denoise::bm3d
