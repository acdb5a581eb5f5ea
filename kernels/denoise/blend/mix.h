// Makes the output from the estimate, the input and the previous output.
#pragma once

#include "kernels/denoise/blend/weights.h"
#include "kernels/denoise/convert/write.h"

namespace cudafilters::denoise::blend {

// Runs for each tile of each channel.
struct MixTiles {
  static constexpr int kMaxRegisters = 80;

  Planes input, removed_planes;
  PerChannel<Removals> removals;
  PerChannel<Table<Weights>> weights;
  // This holds the previous output, which is replaced.
  Planes output;
  // It has empty images if the output is written afterwards.
  convert::TileWriter writer;

  // For each sample of the tile, the greatest square of the sum of 2x2 samples that include it.
  template <typename Sample>
  HOST_DEVICE static Tile spot_power(const Table<Sample>& plane, int x, int y) {
    const int left = x * kTile;
    // The sums of each sample and the one to its left, and of each and the one to its right.
    F32x4 pairs[kTile + 2][2];
    UNROLL
    for (int row = 0; row < kTile + 2; row++) {
      const Sample* line = plane.row(clamp(y * kTile + row - 1, 0, plane.height - 1));
      const F32x4 own = load_quad(line[left]);
      pairs[row][0] = own + F32x4{load_sample(line[max(left - 1, 0)]), own[0], own[1], own[2]};
      pairs[row][1] = own + F32x4{own[1], own[2], own[3],
                                  load_sample(line[min(left + kTile, plane.width - 1)])};
    }
    Tile power{};
    UNROLL
    for (int i = 0; i < kTile * 4; i++) {
      const int top = i / 4 + i / 2 % 2;
      const F32x4 sum = pairs[top][i % 2] + pairs[top + 1][i % 2];
      power.rows[i / 4] = max_lanes(power.rows[i / 4], sum * sum);
    }
    return power;
  }

  template <typename Sample>
  HOST_DEVICE void mix(int x, int y, int channel) const {
    const Table<Moments>& tiles = removals[channel].removed;
    if (!tiles.contains(x, y)) return;
    // Interpolating between regions would water down the weights of one with a small light in it.
    const Weights weight = weights[channel].at(x / 2, y / 2);
    const Tile removed = load_tile<Sample>(removed_planes[channel], x, y);
    const Tile noisy = load_tile<Sample>(input[channel], x, y);
    const Tile clean = noisy - removed;
    const Tile change = load_tile<Sample>(output[channel], x, y) - clean;
    const Tile low_frequencies =
        upsample_tile(tiles, x, y, [&](int column, int row) { return tiles.at(column, row).mean; });

    // The gate rises with the twelfth power of a spot's strength, so noise seldom opens it.
    const Tile power = spot_power(removed_planes[channel].as<Sample>(), x, y) *
                       (1 / (squared(tuning::kSpotSigmas) * weight.spot_variance));
    const Tile cube = power * power * power;
    const Tile closed = removed / (cube * cube + 1);
    // A large change is something that has moved, and must not leave a ghost.
    const Tile small_change =
        change / (change * change * (1 / (squared(tuning::kGhostSigmas) * weight.variance)) + 1);
    const Tile rest = (removed - closed) * weight.spots + low_frequencies * weight.low_frequencies +
                      small_change * weight.previous;
    const Tile noise = (removed - rest) * (1 - weight.removed);
    store_tile<Sample>(output[channel], x, y, noisy - noise);
    writer.write(x, y, channel, noise);
  }

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    with_sample_type(input[0], [&]<typename Sample>(Sample) { mix<Sample>(x, y, channel); });
  }
};

}  // namespace cudafilters::denoise::blend
