// How hard each pass shrinks, and how its groups are averaged.
//
// The passes aggregate the noise that they remove, not the picture that they keep. The result is
// the same, but rounding errors then scale with sigma, and a flat picture comes through exactly.
// Sums are integers, so they do not depend on the order in which groups finish.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/denoise/bm3d/plan.h"

namespace cudafilters::denoise {

// The first pass removes coefficients up to this.
HOST_DEVICE inline float hard_threshold(float sigma) { return 2.8F * sigma; }

// The second multiplies by p^2 / (p^2 + this), p being the first pass's coefficient. Strong noise
// makes the first pass smooth too much, so it counts for less.
HOST_DEVICE inline float wiener_variance(float sigma) { return sigma * sigma / (1 + sigma / 60); }

// How many of a group's blocks are averaged into the picture. With a pilot, the farther half of a
// large group helps to denoise the nearer, but returning it too gains 0.01 dB for half as much work
// again.
HOST_DEVICE constexpr int returned_blocks(Shrinker shrinker, int group_size) {
  return shrinker == Shrinker::kThreshold || group_size <= 8 ? group_size : group_size / 2;
}

// The Haar transform across a group works in place. These first slots of it reach those blocks.
HOST_DEVICE constexpr int shrunk_slots(Shrinker shrinker, int group_size) {
  return min(returned_blocks(shrinker, group_size) + 1, group_size);
}

constexpr int kMaxWeight = 255;
constexpr int kSumScale = 128;

// Noise is summed in units of sigma / kSumScale, times weight and taper. A corner weight is the sum
// of the weights of the groups that hold the block with its corner at a pixel.
struct NarrowSums {
  using Noise = int32_t;
  using CornerWeight = uint16_t;

  // A layer's max_weight keeps to this. There is then room for every block of all the groups that
  // reach a pixel to remove 8 sigma from it.
  static constexpr int kMaxCornerWeight = UINT16_MAX;
  static_assert(int64_t{kMaxCornerWeight} * Method::kMaxGroupSize * kSumScale * 8 <= INT32_MAX);
};

struct WideSums {
  using Noise = int64_t;
  using CornerWeight = uint64_t;
};

// `kept` is the sum of those slots' squared gains, 1 or more: the noise that it lets through.
HOST_DEVICE inline int group_weight(Shrinker shrinker, float kept, int max_weight) {
  const auto most = static_cast<float>(max_weight);
  const float weight = most / (shrinker == Shrinker::kWiener ? kept : sqrtf(kept));
  return static_cast<int>(ceilf(min(weight, most)));
}

// `weight` is the corner weights spread by the taper.
HOST_DEVICE inline float removed_noise(float sum, float weight, float sigma) {
  return weight > 0 ? sum * (sigma / kSumScale) / weight : 0;
}

template <Shrinker kShrinker, int kSize>
struct Constant {};

// Calls use(Constant<shrinker, group size>()), for code that is compiled for each.
template <int kSize = Method::kMinGroupSize, typename Use>
auto with_constants(Shrinker shrinker, int group_size, const Use& use) {
  if constexpr (kSize < Method::kMaxGroupSize) {
    if (group_size > kSize) return with_constants<2 * kSize>(shrinker, group_size, use);
  }
  if (shrinker == Shrinker::kFitted) return use(Constant<Shrinker::kFitted, kSize>());
  if (shrinker == Shrinker::kWiener) return use(Constant<Shrinker::kWiener, kSize>());
  return use(Constant<Shrinker::kThreshold, kSize>());
}

}  // namespace cudafilters::denoise
