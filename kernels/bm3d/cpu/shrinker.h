// The part of filtering that runs across a group: the Haar transform, shrinking, and back.
#pragma once

#include "kernels/bm3d/cpu/stages.h"

namespace cudafilters::bm3d::host {

class GroupShrinker {
 public:
  struct Constants {
    float sigma;
    const Curve* curves;
    alignas(64) float place_levels[kCurves][kUnits][kBlockSize];
  };
  using Function = float (*)(const Constants&, GroupValues&, GroupValues&);

  GroupShrinker(const Pass& pass, int group_size, float sigma);

  // Takes the 2D spectra of the blocks, and leaves those of the removed noise in `noisy`. Returns
  // the sum of the squared gains. A hard threshold does not read `pilot`.
  float operator()(GroupValues& noisy, GroupValues& pilot) const {
    return function_(constants_, noisy, pilot);
  }

 private:
  Constants constants_;
  Function function_;
};

}  // namespace cudafilters::bm3d::host
