// How each pass shrinks the coefficients of a group.
#pragma once

#include "kernels/denoise/bm3d/plan.h"

namespace cudafilters::denoise::bm3d {

// The first pass removes coefficients up to this.
HOST_DEVICE inline float hard_threshold(float sigma) { return tuning::kHardThreshold * sigma; }

// The Wiener gain is p^2 / (p^2 + this), where p is the pilot's coefficient.
HOST_DEVICE inline float wiener_variance(float sigma) {
  return sigma * sigma / (1 + sigma / tuning::kWienerHalvingSigma);
}

// How many of a group's blocks are aggregated. The others only help to denoise these.
HOST_DEVICE constexpr int aggregated_blocks(Shrinker shrinker, int group_size) {
  return shrinker == Shrinker::kThreshold || group_size <= tuning::kMaxWhollyAggregated
             ? group_size
             : group_size / 2;
}

// The Haar transform across a group works in place, and each block's position becomes a slot of the
// spectrum. Only this many of the first slots affect the aggregated blocks.
HOST_DEVICE constexpr int shrunk_slots(Shrinker shrinker, int group_size) {
  return min(aggregated_blocks(shrinker, group_size) + 1, group_size);
}

template <Shrinker kShrinker, int kSize>
struct Constant {};

// Calls use(Constant<shrinker, group size>()), for code that is compiled for each combination.
template <int kSize = Method::kMinGroupSize, typename Use>
auto with_constants(Shrinker shrinker, int group_size, const Use& use) {
  if constexpr (kSize < Method::kMaxGroupSize) {
    if (group_size > kSize) return with_constants<2 * kSize>(shrinker, group_size, use);
  }
  if (shrinker == Shrinker::kLearned) return use(Constant<Shrinker::kLearned, kSize>());
  if (shrinker == Shrinker::kWiener) return use(Constant<Shrinker::kWiener, kSize>());
  return use(Constant<Shrinker::kThreshold, kSize>());
}

}  // namespace cudafilters::denoise::bm3d
