// How hard each pass shrinks, and how its groups are averaged.
//
// The passes aggregate the noise that they remove, not the picture that they keep. The result is
// the same, but rounding errors then scale with sigma, and a flat picture comes through exactly.
// Sums are integers, so they do not depend on the order in which groups finish.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/bm3d/plan.h"

namespace cudafilters::bm3d {

// The first pass removes coefficients up to this.
HOST_DEVICE inline float hard_threshold(float sigma) { return 2.8F * sigma; }

// The second multiplies by p^2 / (p^2 + this), p being the first pass's coefficient. Strong noise
// makes the first pass smooth too much, so it counts for less.
HOST_DEVICE inline float wiener_variance(float sigma) { return sigma * sigma / (1 + sigma / 40); }

// How many of a group's blocks are averaged into the picture. In the second pass the farther half
// helps to denoise the nearer, but returning it too gains 0.01 dB for half as much work again.
HOST_DEVICE constexpr int returned_blocks(Pass pass) {
  return pass == Pass::kWiener ? kGroup / 2 : kGroup;
}

// The Haar transform across a group works in place. These first slots of it reach those blocks.
HOST_DEVICE constexpr int shrunk_slots(Pass pass) {
  return lesser(returned_blocks(pass) + 1, kGroup);
}

// A sum of the weights of the groups that hold the block with its corner at a pixel.
using CornerWeight = uint16_t;
// A sum of removed noise, in units of sigma / kSumScale, times weight and taper.
using NoiseSum = int32_t;
constexpr int kMaxWeight = 255;
constexpr int kSumScale = 128;

// Windows pile up at the picture's edges, two deeper than elsewhere.
constexpr int kMaxWindowsAcross = kWindow / (kCellSide * kMinStep) + 2;
constexpr int kMaxGroupsPerBlock = kMaxWindowsAcross * kMaxWindowsAcross * kCellBlocks;
static_assert(kMaxGroupsPerBlock * kMaxWeight <= UINT16_MAX);
// Room for every block of all those groups to remove 16 sigma from the same pixel.
static_assert(int64_t{kMaxGroupsPerBlock} * kGroup * kMaxWeight * kSumScale * 16 <= INT32_MAX);

// `kept` is the sum of those slots' squared gains, 1 or more: the noise that it lets through.
HOST_DEVICE inline int group_weight(Pass pass, float kept) {
  const float weight = kMaxWeight / (pass == Pass::kThreshold ? sqrtf(kept) : kept);
  return static_cast<int>(ceilf(lesser<float>(weight, kMaxWeight)));
}

// `weight` is the corner weights spread by the taper.
HOST_DEVICE inline float removed_noise(NoiseSum sum, float weight, float sigma) {
  return weight > 0 ? static_cast<float>(sum) * (sigma / kSumScale) / weight : 0;
}

}  // namespace cudafilters::bm3d
