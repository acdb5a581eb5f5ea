// Matching within one search window, with a kernel of its own for each preset.
#include "kernels/denoise/bm3d/cuda/match.cuh"

namespace cudafilters::denoise::bm3d::cuda {
namespace {

auto kernel_for(int group_size, const MatchTiling& tiling) {
  if (group_size > kFewMatches) return match_kernel_for<kAnySearch, kManyMatches, Offset>();
  const std::array kernels = {
      match_kernel_for<0, kFewMatches, Offset>(), match_kernel_for<1, kFewMatches, Offset>(),
      match_kernel_for<2, kFewMatches, Offset>(), match_kernel_for<3, kFewMatches, Offset>(),
      match_kernel_for<4, kFewMatches, Offset>()};
  static_assert(kernels.size() == kMatchShapes.size());
  return kernels[tiling.shape];
}

}  // namespace

void configure_match(int group_size, const MatchTiling& tiling) {
  allow_shared_memory(kernel_for(group_size, tiling), kMatchShapes[tiling.shape].match_bytes());
}

void match(const Queue& queue, const Geometry& geometry, const MatchTiling& tiling,
           const Guides& guides, const Noise& noise, const Groups& groups) {
  launch_match(kernel_for(geometry.group_size, tiling), queue, geometry, tiling, guides, noise,
               groups);
}

}  // namespace cudafilters::denoise::bm3d::cuda
