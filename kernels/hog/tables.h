// What both back ends work out once from the Params.
#pragma once

#include "kernels/hog/hog.h"

namespace cudafilters::hog {

// How much each pixel of a block counts in each of its cells, along one axis.
struct AxisWeights {
  int cell;
  int pixels;
  int overlap;  // how far a cell reaches into its neighbours; 0 without interpolation
  std::array<float, size_t{kMaxCellSide} * kMaxBlockCells> window;

  [[nodiscard]] HOST_DEVICE int first(int index) const { return max(index * cell - overlap, 0); }
  [[nodiscard]] HOST_DEVICE int end(int index) const {
    return min((index + 1) * cell + overlap, pixels);
  }
  // The weight of a pixel in cell `index`. The pixel must be from first(index) up to end(index).
  [[nodiscard]] HOST_DEVICE float at(int index, int pixel) const {
    const int twice_distance = 2 * (pixel - index * cell) + 1 - cell;
    const auto share = static_cast<float>(2 * cell - max(twice_distance, -twice_distance));
    return overlap == 0 ? window[pixel] : window[pixel] * share;
  }
};

struct Direction {
  float x, y;
};

struct Tables {
  explicit Tables(const Params& params);

  AxisWeights across{}, down{};
  // Where each bin begins, as the slope_key() of that direction. Keys rise through each half turn.
  std::array<double, kMaxBins> edges{};
  int bins_from_first_half;
  // The unit vector at the middle of each bin.
  std::array<Direction, kMaxBins> directions{};
};

}  // namespace cudafilters::hog
