// Filters global groups. A warp takes a cell, one group at a time, and reads its blocks from the
// frame itself.
#include "kernels/denoise/bm3d/cuda/group_filter.cuh"
#include "kernels/denoise/bm3d/wide/cuda/global.cuh"

namespace cudafilters::denoise::bm3d::wide::cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;

template <Shrinker kShrinker, int kSize>
__global__ __launch_bounds__(kThreads) void filter_kernel(
    const __grid_constant__ GlobalChannel channel, const __grid_constant__ PassConstants pass,
    float fixed_scale) {
  using Filter = GroupFilter<kShrinker, true>;
  const PitchedLayer& layer = channel.layer;
  const int first = (blockIdx.x * kWarps + warp_index()) * kCellBlocks;
  const int lane = lane_index();
  const int in_block = lane / 4 * layer.pitch + lane % 4;

  await_previous_kernel();
  const float sigma = channel.noise.sigma();
  if (sigma == 0 || first >= layer.groups()) return;
  const Filter filter(pass, channel.noise, sigma, fixed_scale, layer.max_weight);
#pragma unroll 1
  for (int group = first; group < first + kCellBlocks; group++) {
    if (!layer.has_reference(group)) continue;
    // Each lane loads the position of one block, and shares it with the others.
    const int corner = channel.corner(group, kSize, lane % kSize);
    int at[kSize];
#pragma unroll
    for (int i = 0; i < kSize; i++) at[i] = __shfl_sync(kAllLanes, corner, i) + in_block;
    const int weight = filter.template apply<kSize>(
        channel.relative_sigma(group, kSize),
        [&](int plane, int block) {
          const Sample* left = (plane == 0 ? channel.noisy : channel.pilot) + at[block];
          return __byte_perm(left[0], left[kLaneColumnGap], 0x5410);
        },
        [&](int block, int left, int right) {
          add_to(channel.accumulator.numerator, at[block], left);
          add_to(channel.accumulator.numerator, at[block] + kLaneColumnGap, right);
        });
    if (lane < aggregated_blocks(kShrinker, kSize))
      add_to(channel.accumulator.weights, corner, weight);
  }
}

}  // namespace

void filter_global(const Queue& queue, const Geometry& geometry, const FilterInput& input,
                   const GlobalGroups& groups, const Accumulators<GlobalPrecision>& accumulators) {
  const auto kernel = with_constants(input.pass.shrinker, geometry.group_size,
                                     []<Shrinker kShrinker, int kSize>(Constant<kShrinker, kSize>) {
                                       return &filter_kernel<kShrinker, kSize>;
                                     });
  for_noisy_channels(geometry, input, groups, accumulators, [&](const GlobalChannel& channel) {
    launch(queue, kernel, ceil_div(channel.layer.groups(), kWarps * kCellBlocks),
           dim3(kWarpSize, kWarps), 0, channel, input.pass, geometry.fixed_scale);
  });
}

}  // namespace cudafilters::denoise::bm3d::wide::cuda
