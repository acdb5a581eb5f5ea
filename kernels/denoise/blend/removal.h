// Measures what the filters have removed from each tile.
#pragma once

#include "kernels/denoise/blend/blender.h"
#include "kernels/denoise/interpolate.h"
#include "kernels/denoise/moments.h"

namespace cudafilters::denoise::blend {

// The detail is the estimate less its tile's mean.
struct alignas(16) Products {
  float detail;  // squared
  float removed_times_detail, removed_times_change;
  float unused = 0;  // fills the vector that add_scaled() works on
};

// All values are means, over one tile or several.
struct Removal {
  Moments removed;  // the input less the estimate
  Moments change;   // the previous output less the estimate
  Products products;

  HOST_DEVICE void add(const Removal& other, float weight) {
    add_scaled(removed, other.removed, weight);
    add_scaled(change, other.change, weight);
    add_scaled(products, other.products, weight);
  }
};

template <typename Tiles>
HOST_DEVICE Removal removal_at(const Tiles& tiles, int x, int y) {
  return {tiles.removed.nearest(x, y), tiles.change.nearest(x, y), tiles.products.nearest(x, y)};
}

// Runs for each tile of each channel.
struct MeasureRemoval {
  Planes input;
  bm3d::Denoised coarse;
  Planes previous_output;
  Planes estimate;
  // Outputs.
  Planes removed_planes;
  PerChannel<Removals> removals;

  template <typename Sample>
  HOST_DEVICE void measure(int x, int y, int channel) const {
    const Removals& tiles = removals[channel];
    if (!tiles.removed.contains(x, y)) return;
    const Tile blotches = upsample_tile(tiles.removed, x, y, [&](int column, int row) {
      return load_sample(coarse.before[channel].as<Sample>().at(column, row)) -
             load_sample(coarse.after[channel].as<Sample>().at(column, row));
    });
    const Tile clean = load_tile<Sample>(estimate[channel], x, y) - blotches;
    const Tile removed = load_tile<Sample>(input[channel], x, y) - clean;
    const Tile change = load_tile<Sample>(previous_output[channel], x, y) - clean;
    const Tile detail = clean + -clean.mean();
    store_tile<Sample>(removed_planes[channel], x, y, removed);
    tiles.removed.at(x, y) = Moments::of(removed);
    tiles.change.at(x, y) = Moments::of(change);
    tiles.products.at(x, y) = {(detail * detail).mean(), (removed * detail).mean(),
                               (removed * change).mean()};
  }

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    with_sample_type(input[0], [&]<typename Sample>(Sample) { measure<Sample>(x, y, channel); });
  }
};

}  // namespace cudafilters::denoise::blend
