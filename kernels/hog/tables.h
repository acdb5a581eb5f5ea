// What both back ends work out once from the Params.
#pragma once

#include "kernels/hog/hog.h"

namespace cudafilters::hog {

// How much each pixel of a block counts in each of its cells, along one axis.
struct AxisWeights {
  int cell;
  int pixels;
  int overlap;  // how far a cell reaches into its neighbours; 0 without interpolation
  // For the even cells and for the odd ones. No two cells of one parity overlap.
  std::array<std::array<float, size_t{kMaxCellSide} * kMaxBlockCells>, 2> weights;

  [[nodiscard]] HOST_DEVICE int first(int index) const { return max(index * cell - overlap, 0); }
  [[nodiscard]] HOST_DEVICE int end(int index) const {
    return min((index + 1) * cell + overlap, pixels);
  }
  // The weight of a pixel in cell `index`. The pixel must be from first(index) up to end(index).
  [[nodiscard]] HOST_DEVICE float at(int index, int pixel) const {
    return weights[index & 1][pixel];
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
