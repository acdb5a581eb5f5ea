// Collaborative filtering of one group by one warp, wherever its blocks are kept.
#pragma once

#include "kernels/denoise/bm3d/cuda/samples.cuh"
#include "kernels/denoise/bm3d/cuda/shrinkers.cuh"

namespace cudafilters::denoise::gpu {

// Each lane has a word of each block: two Samples.
//
// With halves, the words have been through GroupInput, so that a tile takes that step once for all
// its groups. With fixed point, they are the noisy and the estimated samples themselves.
// Kernels for halves are compiled apart for white noise, which needs no deviations.
template <Shrinker kShrinker, int kSize, bool kIsFixed, bool kMayVary = true>
class GroupFilter {
 public:
  using Input = GroupInput<kShrinker>;
  static constexpr int kPlanes = Input::kPlanes;
  static constexpr int kReturned = returned_blocks(kShrinker, kSize);

  __device__ GroupFilter(const Work& work, const LayerWork& layer, const PassWork& pass,
                         const VaryingNoise& varying, float sigma)
      : input_(sigma, level(work)),
        shrinker_(pass, sigma, level(work)),
        transform_(*pass.matrices, Input::unit(sigma, level(work))),
        max_weight_(layer.max_weight) {
    if constexpr (kMayVary) {
      deviations_ = {varying.by_frequency(pass.index, 2 * lane_index()),
                     varying.by_frequency(pass.index, 2 * lane_index() + 1)};
      least_deviation_ = varying.least_deviation();
    }
  }

  // Takes load(plane, block) for each word. Calls add(block, left, right) with this lane's two
  // terms of each returned block, and returns the group's weight.
  template <typename Load, typename Add>
  __device__ int operator()(float noise_level, Load load, Add add) const {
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
      for (int i = 0; i < kSize && !kIsFixed; i++)
        planes[plane][i] = cuda::from_bits(load(plane, i));
      transform_.forward(planes[plane]);
    }
    const float kept = shrinker_.remove(planes[0], planes[kPlanes - 1], deviation(noise_level));
    const int weight = group_weight(kShrinker, kept, max_weight_);
    transform_.inverse<kReturned>(planes[0], weight, add);
    return weight;
  }

 private:
  __device__ auto deviation(float noise_level) const {
    if constexpr (kMayVary) {
      return Deviation(fmaxf(deviations_.x * noise_level, least_deviation_),
                       fmaxf(deviations_.y * noise_level, least_deviation_));
    } else {
      return NoDeviation();
    }
  }

  __device__ static float level(const Work& work) {
    return kIsFixed ? work.fixed_scale / FixedToHalves::kStepsPerUnit : 1;
  }

  Input input_;
  GroupShrinker<kShrinker, kSize> shrinker_;
  GroupTransform transform_;
  int max_weight_;
  float2 deviations_;
  float least_deviation_;
};

}  // namespace cudafilters::denoise::gpu
