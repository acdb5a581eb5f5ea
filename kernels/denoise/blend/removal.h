// Measures what the filters have removed from each tile.
#pragma once

#include "kernels/denoise/blend/blender.h"
#include "kernels/denoise/interpolate.h"
#include "kernels/denoise/moments.h"

namespace cudafilters::denoise::blend {

// All values are means, over one tile or several.
struct alignas(16) Removal {
  Moments removed;  // the input less the estimate
  Moments change;   // the previous output less the estimate
  float detail;     // the square of the estimate less its tile's mean
  float removed_times_detail, removed_times_change;

  HOST_DEVICE void add(const Removal& other, float weight) {
    removed.add(other.removed, weight);
    change.add(other.change, weight);
    detail += other.detail * weight;
    removed_times_detail += other.removed_times_detail * weight;
    removed_times_change += other.removed_times_change * weight;
  }
};

// Runs for each tile of each channel.
struct MeasureRemoval {
  Planes input;
  bm3d::Denoised coarse;
  Planes previous_output;
  Planes estimate;
  // Outputs.
  Planes removed_planes;
  PerChannel<Table<Removal>> removals;

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!removals[channel].contains(x, y)) return;
    const Tile blotches = upsample_tile(removals[channel], x, y, [&](int column, int row) {
      return coarse.before[channel].at(column, row) - coarse.after[channel].at(column, row);
    });
    const Tile clean = load_tile(estimate[channel], x, y) - blotches;
    const Tile removed = load_tile(input[channel], x, y) - clean;
    const Tile change = load_tile(previous_output[channel], x, y) - clean;
    const Tile detail = clean + -clean.mean();
    store_tile(removed_planes[channel], x, y, removed);
    removals[channel].at(x, y) = {Moments::of(removed), Moments::of(change), (detail * detail).mean(),
                                  (removed * detail).mean(), (removed * change).mean()};
  }
};

}  // namespace cudafilters::denoise::blend
