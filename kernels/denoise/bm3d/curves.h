// The passes of the best preset, whose bases and shrinkage curves were learned from photographs by
// fit/curves.py.
//
// In units of sigma, let p be a coefficient of the pilot, let q be a quarter of the noisy
// coefficient less p, and let r = 1 / (1 + p^2). The Wiener gain would remove r * (4 q + p). A
// curve removes r * (a q + b p). It takes a and b from a network with four hidden units, each of
// which is a weighted sum of features, saturated to between 0 and 1.
#pragma once

#include <cmath>
#include <span>

#include "kernels/denoise/bm3d/grid.h"
#include "kernels/denoise/frame_noise.h"

namespace cudafilters::denoise::bm3d {

constexpr int kUnits = 4;
constexpr int kGroupFeatures = 5;

template <typename Number>
struct CurveOf {
  // The weights of one hidden unit.
  struct Unit {
    Number own[3];                 // for r, for q p r + 1/2 saturated, and for q^2 saturated
    Number group[kGroupFeatures];  // for the group features, in the order of tuning.h
    Number context[4];             // see context_bias()
    Number out[2];                 // its weights in a and in b
  };

  Unit units[kUnits];
  Number base[2];  // the biases of a and b
};
using Curve = CurveOf<float>;

// The part of a unit's sum that is the same in every group. `frequency` is the sum of the
// horizontal and the vertical index.
HOST_DEVICE inline float context_bias(const Curve::Unit& unit, int frequency, float sigma) {
  constexpr float kHighest = 2 * (kBlock - 1);
  return unit.context[0] * static_cast<float>(frequency) / kHighest +
         (frequency == 0 ? unit.context[1] : 0) +
         unit.context[2] * logf(clamp(sigma, tuning::kCurveMinSigma, tuning::kCurveMaxSigma) /
                                tuning::kCurveMidSigma) +
         unit.context[3];
}

// One curve is for a group's first slot, which holds the mean of its blocks, and one for the
// others.
constexpr int kCurves = 2;

// The first pass has the usual hard threshold, and no curves.
struct LearnedPass {
  bool matches;
  float basis[kBlock][kBlock];
  Curve curves[kCurves];
};

std::span<const LearnedPass, kMaxPasses> learned_passes();

}  // namespace cudafilters::denoise::bm3d
