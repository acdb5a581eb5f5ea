// Where far groups read their blocks and add to the sums: in the frame itself.
#pragma once

#include "kernels/denoise/bm3d/cuda/blocks.cuh"

namespace cudafilters::denoise::gpu {

__device__ inline int index_of(const FarBlock& block, const LayerWork& layer) {
  return block.y * layer.pitch + block.x;
}

__device__ inline float level_of(int group, size_t group_size, const LayerWork& layer,
                                 const ChannelWork& channel) {
  const FarBlock reference = layer.far_groups[group_size * group];
  return channel.varying.level_at(reference.x, reference.y);
}

// To `sums` or `weights`. Two's complement makes one addition do for both.
__device__ inline void add_wide(void* plane, int index, int term) {
  using Word = unsigned long long;
  static_assert(sizeof(WideSums::Noise) == sizeof(Word) &&
                sizeof(WideSums::CornerWeight) == sizeof(Word));
  atomicAdd(static_cast<Word*>(plane) + index, static_cast<Word>(term));
}

// Calls use(layer, channel) for the channels that have groups to filter.
template <typename Use>
void for_noisy_channels(const Work& work, Use use) {
  for (int layer = 0; layer < work.layer_count; layer++) {
    const LayerWork& own = work.layers[layer];
    for (int channel = own.first_channel; channel < own.first_channel + own.channels; channel++) {
      if (own.groups() > 0 && work.channels[channel].may_be_noisy()) use(layer, channel);
    }
  }
}

}  // namespace cudafilters::denoise::gpu
