// Filters far groups. A warp takes a cell, one group at a time, straight from the frame and back
// into its sums.
#include "kernels/denoise/bm3d/cuda/far.cuh"
#include "kernels/denoise/bm3d/cuda/filter.cuh"

namespace cudafilters::denoise::gpu {
namespace {

using namespace cuda;

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;

template <Shrinker kShrinker, int kSize>
__global__ __launch_bounds__(kThreads) void filter_far_kernel(const __grid_constant__ Work work,
                                                              const __grid_constant__ PassWork pass,
                                                              int layer_index, int channel_index) {
  using Filter = GroupFilter<kShrinker, kSize, true>;
  const LayerWork& layer = work.layers[layer_index];
  const ChannelWork& channel = work.channels[channel_index];
  const int first = (blockIdx.x * kWarps + warp_index()) * kCellBlocks;
  const int lane = lane_index();
  const int in_block = lane / 4 * layer.pitch + lane % 4;

  await_previous_kernel();
  const float sigma = channel.sigma();
  if (sigma == 0 || first >= layer.groups()) return;
  const Filter filter(work, layer, pass, channel.varying, sigma);
#pragma unroll 1
  for (int group = first; group < first + kCellBlocks; group++) {
    if (!layer.has_reference(group)) continue;
    // Each lane knows where one block is.
    const int corner = index_of(layer.far_groups[size_t{kSize} * group + lane % kSize], layer);
    int at[kSize];
#pragma unroll
    for (int i = 0; i < kSize; i++) at[i] = __shfl_sync(kAllLanes, corner, i) + in_block;
    const int weight = filter(
        level_of(group, kSize, layer, channel),
        [&](int plane, int block) {
          const Sample* left = (plane == 0 ? channel.noisy : channel.basic) + at[block];
          return __byte_perm(left[0], left[kLaneColumnGap], 0x5410);
        },
        [&](int block, int left, int right) {
          add_wide(channel.sums, at[block], left);
          add_wide(channel.sums, at[block] + kLaneColumnGap, right);
        });
    if (lane < Filter::kReturned) add_wide(channel.weights, corner, weight);
  }
}

}  // namespace

void filter_far(const Queue& queue, const Work& work, const PassWork& pass) {
  const auto kernel = with_constants(pass.shrinker, work.group_size,
                                     []<Shrinker kShrinker, int kSize>(Constant<kShrinker, kSize>) {
                                       return &filter_far_kernel<kShrinker, kSize>;
                                     });
  for_noisy_channels(work, [&](int layer, int channel) {
    launch(queue, kernel, ceil_div(work.layers[layer].groups(), kWarps * kCellBlocks),
           dim3(kWarpSize, kWarps), 0, work, pass, layer, channel);
  });
}

}  // namespace cudafilters::denoise::gpu
