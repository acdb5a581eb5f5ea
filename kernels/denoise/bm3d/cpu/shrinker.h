// The part of filtering that runs across a group: the Haar transform, shrinking, and back.
#pragma once

#include "kernels/denoise/bm3d/cpu/stages.h"

namespace cudafilters::denoise::host {

class GroupShrinker {
 public:
  struct Constants {
    float sigma, least_deviation;
    const Curve* curves;
    alignas(64) float deviations[kBlockSize];
    alignas(64) float place_levels[kCurves][kUnits][kBlockSize];
  };
  using Function = float (*)(const Constants&, GroupValues&, GroupValues&, float);

  explicit GroupShrinker(const FilterJob& job);

  // Takes the 2D spectra of the blocks, and leaves those of the removed noise in `noisy`. Returns
  // the sum of the squared gains. A hard threshold does not read `pilot`.
  float operator()(GroupValues& noisy, GroupValues& pilot, float level) const {
    return function_(constants_, noisy, pilot, level);
  }

 private:
  Constants constants_;
  Function function_;
};

}  // namespace cudafilters::denoise::host
