// Aggregation: the weighted mean of all the filtered blocks that overlap a pixel.
//
// The passes aggregate the noise that they remove, not the picture that they keep. The result is
// the same, but rounding errors then scale with sigma, and a flat picture comes through exactly.
//
// The numerator is the sum of that noise, times the group's weight and the Kaiser window. For the
// denominator, each block adds its group's weight at its top left corner only. Normalising then
// spreads those corner weights by the Kaiser window, once for all groups. Both sums are integers,
// so they do not depend on the order in which groups finish.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/denoise/bm3d/plan.h"

namespace cudafilters::denoise::bm3d {

// A group's weight is an integer from 1 to this, or less where many groups can share a corner.
constexpr int kMaxWeight = 255;
// The numerator counts noise in units of sigma / this.
constexpr int kNumeratorScale = 128;

// The integer types of the two sums, where groups are filtered in tiles.
struct TiledPrecision {
  using Numerator = int32_t;
  using CornerWeight = uint16_t;

  // A layer's max_weight keeps the corner weights within this. The numerator then has room for
  // every block of all the groups that reach a pixel to remove 8 sigma from it.
  static constexpr int kMaxCornerWeight = UINT16_MAX;
  static_assert(int64_t{kMaxCornerWeight} * Method::kMaxGroupSize * kNumeratorScale * 8 <=
                INT32_MAX);
};

// `kept` is the sum of the squared gains in the shrunk slots, which is 1 or more. It measures the
// noise that the group lets through.
HOST_DEVICE inline int group_weight(Shrinker shrinker, float kept, int max_weight) {
  const auto limit = static_cast<float>(max_weight);
  const float weight = limit / (shrinker == Shrinker::kWiener ? kept : sqrtf(kept));
  return static_cast<int>(ceilf(min(weight, limit)));
}

// Returns the noise to remove from a pixel, in levels.
HOST_DEVICE inline float normalised(float numerator, float denominator, float sigma) {
  return denominator > 0 ? numerator * (sigma / kNumeratorScale) / denominator : 0;
}

}  // namespace cudafilters::denoise::bm3d
