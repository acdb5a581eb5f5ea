// The part of filtering that runs across a group: the Haar transform, shrinking, and back.
#pragma once

#include "kernels/denoise/bm3d/cpu/stages.h"

namespace cudafilters::denoise::bm3d::cpu {

class GroupShrinker {
 public:
  struct Constants {
    float sigma, min_relative_sigma;
    const Curve* curves;
    alignas(64) float sqrt_psd[kBlockSize];
    alignas(64) float context_biases[kCurves][kUnits][kBlockSize];
  };
  using Function = float (*)(const Constants&, GroupValues&, GroupValues&, float);

  explicit GroupShrinker(const FilterJob& job);

  // Takes the 2D spectra of the blocks, and leaves those of the removed noise in `noisy`. Returns
  // the sum of the squared gains. A hard threshold does not read `pilot`.
  float operator()(GroupValues& noisy, GroupValues& pilot, float relative_sigma) const {
    return function_(constants_, noisy, pilot, relative_sigma);
  }

 private:
  Constants constants_;
  Function function_;
};

}  // namespace cudafilters::denoise::bm3d::cpu
