// Between levels and the Samples that hold them.
#pragma once

#include "kernels/denoise/bm3d/cuda/blocks.cuh"

namespace cudafilters::denoise::bm3d::cuda {

using QuadValues = std::array<float, kQuad>;

__device__ inline float from_fixed(uint32_t sample, float fixed_scale) {
  return static_cast<float>(static_cast<int>(sample) - kFixedZero) / fixed_scale;
}

__device__ inline uint2 to_samples(const QuadValues& values, float fixed_scale) {
  const auto fixed = [&](float value) {
    return clamp(__float2int_rn(value * fixed_scale) + kFixedZero, 0, UINT16_MAX);
  };
  const auto pair = [&](float low, float high) -> uint32_t {
    if (fixed_scale == 0) return to_bits(__floats2half2_rn(low, high));
    return __byte_perm(fixed(low), fixed(high), 0x5410);
  };
  return {pair(values[0], values[1]), pair(values[2], values[3])};
}

__device__ inline QuadValues from_samples(uint2 quad, float fixed_scale) {
  const auto pair = [&](uint32_t word) -> float2 {
    if (fixed_scale == 0) return __half22float2(from_bits(word));
    return {from_fixed(word & 0xffff, fixed_scale), from_fixed(word >> 16, fixed_scale)};
  };
  const float2 left = pair(quad.x);
  const float2 right = pair(quad.y);
  return {left.x, left.y, right.x, right.y};
}

// Halves are too coarse for deep samples, but not for their differences from a nearby value. No
// shrinker depends on a group's mean, so any one value can be subtracted from all its blocks.
class FixedToHalves {
 public:
  // A half of 1 stands for this many fixed-point steps.
  static constexpr float kStepsPerUnit = 256;

  // `word` holds this lane's two samples of the reference block.
  __device__ explicit FixedToHalves(uint32_t word) {
    const half2 central = high_bytes(__shfl_sync(kAllLanes, word, kCentralLane));
    base_ = __low2half2(central) + __float2half2_rn(kBias / kStepsPerUnit);
  }

  __device__ half2 operator()(uint32_t word) const {
    return __hfma2(low_bytes(word), __float2half2_rn(1 / kStepsPerUnit), high_bytes(word) - base_);
  }

 private:
  static constexpr int kCentralLane = 19;
  // With these as its high byte, a low byte b reads as the half kBias + b.
  static constexpr uint32_t kBiasBits = 0x64;
  static constexpr float kBias = 1024;

  __device__ static half2 low_bytes(uint32_t word) {
    return from_bits(__byte_perm(word, kBiasBits, 0x4240));
  }
  __device__ static half2 high_bytes(uint32_t word) {
    return from_bits(__byte_perm(word, kBiasBits, 0x4341));
  }

  half2 base_;
};

}  // namespace cudafilters::denoise::bm3d::cuda
