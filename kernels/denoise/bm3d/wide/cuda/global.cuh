// One channel of global groups, as a kernel reads it and aggregates into it.
#pragma once

#include "kernels/denoise/bm3d/cuda/blocks.cuh"
#include "kernels/denoise/bm3d/wide/cuda/stages.h"

namespace cudafilters::denoise::bm3d::wide::cuda {

struct GlobalChannel {
  PitchedLayer layer;
  const GlobalBlock* groups;
  ChannelNoise noise;
  const Sample* noisy;
  const Sample* pilot;
  // Output.
  Accumulator<GlobalPrecision> accumulator;

  // The index in the planes of a block's top left sample.
  [[nodiscard]] __device__ int corner(int group, size_t group_size, int block) const {
    const GlobalBlock& own = groups[group_size * group + block];
    return own.y * layer.pitch + own.x;
  }

  [[nodiscard]] __device__ float relative_sigma(int group, size_t group_size) const {
    const GlobalBlock reference = groups[group_size * group];
    return noise.relative_sigma(reference.x, reference.y);
  }
};

// atomicAdd takes only unsigned 64-bit words. In two's complement it serves signed ones too.
template <typename Integer>
__device__ void add_to(Integer* plane, int index, int term) {
  using Word = unsigned long long;
  static_assert(sizeof(Integer) == sizeof(Word));
  atomicAdd(reinterpret_cast<Word*>(plane) + index, static_cast<Word>(term));
}

// Calls use(channel) for each channel that has groups to filter.
template <typename Use>
void for_noisy_channels(const Geometry& geometry, const FilterInput& input,
                        const GlobalGroups& groups,
                        const Accumulators<GlobalPrecision>& accumulators, Use use) {
  for (int index = 0; index < geometry.layer_count; index++) {
    const PitchedLayer& layer = geometry.layers[index];
    for (int i = layer.first_channel; i < layer.end_channel(); i++) {
      if (layer.groups() == 0 || !input.noise[i].may_be_noisy()) continue;
      use(GlobalChannel{layer, groups[index], input.noise[i], input.noisy[i], input.pilot[i],
                        accumulators[i]});
    }
  }
}

}  // namespace cudafilters::denoise::bm3d::wide::cuda
