// The passes of the best preset, whose bases and shrinkage curves were learned from photographs by
// fit/curves.py.
//
// In units of sigma, let p be a coefficient of the pilot, let q be a quarter of the noisy
// coefficient less p, and let r = 1 / (1 + p^2). The Wiener gain would remove r * (4 q + p). A
// curve removes r * (a q + b p) + c q. It takes a and b from a network with four hidden units, each
// of which is a weighted sum of features, saturated to between 0 and 1. The carry c is one more
// such sum. It carries over a share of what the earlier passes removed in their bases, even where r
// is 0.
#pragma once

#include <cmath>
#include <span>

#include "kernels/denoise/bm3d/grid.h"
#include "kernels/denoise/frame_noise.h"

namespace cudafilters::denoise::bm3d {

constexpr int kUnits = 4;
// The units' sums come first, and then the carry.
constexpr int kSums = kUnits + 1;
constexpr int kCarry = kUnits;
constexpr int kOwnFeatures = 3;
constexpr int kGroupFeatures = 5;

// One curve is for a group's first slot, which holds the mean of its blocks, and one for the
// others.
constexpr int kCurves = 2;

// A group of 16 shrinks nine slots, and each weighs the units in its own way. A larger group
// repeats the weights.
constexpr int kOutputSlots = 9;
HOST_DEVICE constexpr int output_slot(int slot) {
  return slot == 0 ? 0 : (slot - 1) % (kOutputSlots - 1) + 1;
}

template <typename Number>
struct CurveWeights {
  // For r, for q p r + 1/2 saturated, and for q^2 saturated.
  Number own[kCurves][kUnits][kOwnFeatures];
  // For the group features, in the order of tuning.h.
  Number group[kCurves][kSums][kGroupFeatures];
  // Each unit's weights in a and in b, and then the biases of those two.
  Number outputs[kOutputSlots][kUnits + 1][2];
};

// The part of a sum that is the same in every group.
struct CurveBias {
  // It is symmetric, so this is one triangle of the frequencies, row by row.
  float by_frequency[kBlock * (kBlock + 1) / 2];
  float per_log_sigma;

  [[nodiscard]] HOST_DEVICE float at(int frequency, float sigma) const {
    const int row = max(frequency / kBlock, frequency % kBlock);
    const int column = min(frequency / kBlock, frequency % kBlock);
    return by_frequency[row * (row + 1) / 2 + column] +
           per_log_sigma * logf(clamp(sigma, tuning::kCurveMinSigma, tuning::kCurveMaxSigma) /
                                tuning::kCurveMidSigma);
  }
};

struct LearnedCurves {
  CurveWeights<float> weights;
  CurveBias biases[kCurves][kSums];
};

// The first pass has the usual hard threshold, and no curves.
struct LearnedPass {
  bool matches;
  // The rows of `basis` measure a block's frequencies, and those of `synthesis` make the noise that
  // is removed from it. One is only near the inverse of the other.
  float basis[kBlock][kBlock];
  float synthesis[kBlock][kBlock];
  LearnedCurves curves;
};

std::span<const LearnedPass, kMaxPasses> learned_passes();

}  // namespace cudafilters::denoise::bm3d
