// The first half of the reference noise estimator: the patches, and their statistics.
#pragma once

#include "tests/reference/noise.h"

namespace cudafilters::reference {

constexpr int kBins = 8;
constexpr int kBands = 4;

struct Patch {
  Point centre;
  int bin;  // of brightness
  double clipping_gain;
};

struct Patches {
  std::vector<Patch> flat, typical;
  double noise_free_share = 0;
};

Patches select_patches(const Image& in);

// One patch of a frame, or of its difference from the previous one.
struct Sample {
  Matrix block;
  Point corner;
  Patch patch;
};

// The first three are logs.
struct Statistics {
  Matrix spectrum{kBlock, kBlock};
  Vector bands, level_function, dispersions;
  double anisotropy = 0, mean_gradient = 0, winsorised_gradient = 0, blockiness = 0, skewness = 0;
};

Statistics statistics_of(const std::vector<Sample>& samples, bool is_difference);

}  // namespace cudafilters::reference
