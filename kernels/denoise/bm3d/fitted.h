// The passes of the best preset, whose bases and shrinkage curves were fitted to photographs.
//
// In units of sigma, let p be a coefficient of the pilot, q a quarter of what the noisy one has
// more, and r = 1 / (1 + p^2). The Wiener gain would remove r * (4 q + p). A curve removes
// r * (a q + b p), and takes a and b from a network of four units, each a weighted sum of features
// held to between 0 and 1.
#pragma once

#include <cmath>
#include <span>

#include "kernels/denoise/bm3d/grid.h"

namespace cudafilters::denoise {

constexpr float kResidualScale = 0.25F;
constexpr int kUnits = 4;
constexpr int kGroupFeatures = 5;

// Each of a unit's `group` features is 1 / (1 + scale * x).
struct GroupScales {
  // x is the mean of p^2, and of q^2, at this frequency over the slots after the first.
  static constexpr float kStrongPilot = 4;
  static constexpr float kWeakPilot = 50;
  static constexpr float kResidual = 16;
  // x is p^2 at this frequency in the first slot, or 0 for the group's mean.
  static constexpr float kFirstSlot = 1.0F / 8;
  // x is the sum of (1 - r)^2 over all the coefficients that are shrunk.
  static constexpr float kKept = 1.0F / 8;
};

template <typename Number>
struct CurveOf {
  struct Unit {
    Number own[3];                 // r; q p r + 1/2, held to 0..1; q^2, held to 1
    Number group[kGroupFeatures];  // in the order of GroupScales
    Number place[4];               // see place_level()
    Number out[2];                 // towards a and b
  };

  Unit units[kUnits];
  Number base[2];
};
using Curve = CurveOf<float>;

// The part of a unit's sum that is the same in every group. `frequency` adds those across and down.
HOST_DEVICE inline float place_level(const Curve::Unit& unit, int frequency, float sigma) {
  constexpr float kHighest = 2 * (kBlock - 1);
  return unit.place[0] * static_cast<float>(frequency) / kHighest +
         (frequency == 0 ? unit.place[1] : 0) +
         unit.place[2] * logf(clamp(sigma, 2.0F, 100.0F) / 25) + unit.place[3];
}

// For a group's first slot, which holds the mean of its blocks, and for the others.
constexpr int kCurves = 2;

// The first pass has the usual hard threshold, and no curves.
struct FittedPass {
  bool matches;
  float basis[kBlock][kBlock];
  Curve curves[kCurves];
};

// No preset has more passes than these.
constexpr int kMaxPasses = 5;
std::span<const FittedPass, kMaxPasses> fitted_passes();

}  // namespace cudafilters::denoise
