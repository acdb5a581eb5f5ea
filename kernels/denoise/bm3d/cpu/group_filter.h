// Filters groups whose blocks lie in a tile: transforms them, shrinks them, and aggregates the
// noise that it removes.
#pragma once

#include <span>

#include "kernels/denoise/bm3d/cpu/stages.h"

namespace cudafilters::denoise::bm3d::cpu {

struct Group {
  std::array<uint16_t, Method::kMaxGroupSize> corners;  // of its blocks, as indices into the tile
  float relative_sigma;
  int weight;  // is set by filtering
};

// A value for each frequency of a block, with a row for each horizontal one.
struct alignas(64) BlockValues {
  float at[kBlockSize];
};

class GroupFilter {
 public:
  struct Constants {
    const Pass* pass;
    int group_size, max_weight;
    float sigma;
    // These two are in the units of the forward transform, which is not normalised.
    BlockValues sqrt_psd, min_relative_sigma;
    BlockValues to_inverse;  // converts those units to the inverse transform's
    BlockValues curve_biases[kCurves][kSums];
  };
  using Function = void (*)(const Constants&, std::span<Group>, const TileScratch&);

  GroupFilter(const FilterJob& job, int group_size);

  // Adds to the tile's numerator. It is fastest for a multiple of 4 groups.
  void operator()(std::span<Group> groups, const TileScratch& tile) const {
    function_(constants_, groups, tile);
  }

 private:
  Constants constants_;
  Function function_;
};

}  // namespace cudafilters::denoise::bm3d::cpu
