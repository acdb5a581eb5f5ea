// Collaborative filtering of one group by one warp, wherever its blocks are kept.
#pragma once

#include "kernels/denoise/bm3d/cuda/samples.cuh"
#include "kernels/denoise/bm3d/cuda/shrinkers.cuh"

namespace cudafilters::denoise::bm3d::cuda {

// Each lane has one word of each block, which is two Samples.
//
// If they are halves, the caller has already put them through GroupInput, once for a whole tile. In
// fixed point they are the noisy and the pilot's samples themselves. Without kMayVary the noise is
// white, which saves scaling each coefficient.
template <Shrinker kShrinker, bool kIsFixed, bool kMayVary = true>
class GroupFilter {
 public:
  using Input = GroupInput<kShrinker>;
  static constexpr int kPlanes = Input::kPlanes;

  __device__ GroupFilter(const PassConstants& pass, const ChannelNoise& noise, float sigma,
                         float fixed_scale, int max_weight)
      : input_(sigma, units_per_level(fixed_scale)),
        shrinker_(pass, sigma, units_per_level(fixed_scale)),
        transform_(*pass.matrices, Input::unit(sigma, units_per_level(fixed_scale))),
        max_weight_(max_weight) {
    if constexpr (kMayVary) {
      sqrt_psd_ = {noise.sqrt_psd(pass.index, 2 * lane_index()),
                   noise.sqrt_psd(pass.index, 2 * lane_index() + 1)};
      min_relative_sigma_ = noise.min_relative_sigma();
    }
  }

  // Reads each word by load(plane, block). Calls add(block, left, right) with this lane's two
  // terms of each aggregated block, and returns the group's weight.
  template <int kSize, typename Load, typename Add>
  __device__ int apply(float relative_sigma, Load load, Add add) const {
    Blocks<kSize> planes[kPlanes];
    if constexpr (kIsFixed) {
      const FixedToHalves convert(load(0, 0));
#pragma unroll
      for (int i = 0; i < kSize; i++) {
        const auto halves = input_(convert(load(0, i)), convert(load(kPlanes - 1, i)));
#pragma unroll
        for (int plane = 0; plane < kPlanes; plane++) planes[plane][i] = halves[plane];
      }
    }
#pragma unroll
    for (int plane = kPlanes - 1; plane >= 0; plane--) {
#pragma unroll
      for (int i = 0; i < kSize && !kIsFixed; i++) planes[plane][i] = from_bits(load(plane, i));
      transform_.forward(planes[plane]);
    }
    const float kept =
        shrinker_.remove(planes[0], planes[kPlanes - 1], noise_share(relative_sigma));
    const int weight = group_weight(kShrinker, kept, max_weight_);
    transform_.inverse<aggregated_blocks(kShrinker, kSize)>(planes[0], weight, add);
    return weight;
  }

 private:
  __device__ auto noise_share(float relative_sigma) const {
    if constexpr (kMayVary) {
      return NoiseShares(fmaxf(sqrt_psd_.x * relative_sigma, min_relative_sigma_),
                         fmaxf(sqrt_psd_.y * relative_sigma, min_relative_sigma_));
    } else {
      return WhiteNoise();
    }
  }

  __device__ static float units_per_level(float fixed_scale) {
    return kIsFixed ? fixed_scale / FixedToHalves::kStepsPerUnit : 1;
  }

  Input input_;
  GroupShrinker<kShrinker> shrinker_;
  GroupTransform transform_;
  int max_weight_;
  float2 sqrt_psd_;
  float min_relative_sigma_;
};

}  // namespace cudafilters::denoise::bm3d::cuda
