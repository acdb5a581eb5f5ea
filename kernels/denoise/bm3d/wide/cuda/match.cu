// Matching in one search window of a larger area.
#include "kernels/denoise/bm3d/cuda/match.cuh"
#include "kernels/denoise/bm3d/wide/cuda/stages.h"

namespace cudafilters::denoise::bm3d::wide::cuda {
namespace {

constexpr int kMergeThreads = 128;

// A thread takes a group. After the first few windows, few groups change.
__global__ __launch_bounds__(kMergeThreads) void merge_kernel(const Layer layer, int size,
                                                              const uint32_t* keys,
                                                              GlobalBlock* groups) {
  const int group = blockIdx.x * kMergeThreads + threadIdx.x;
  await_previous_kernel();
  if (group >= layer.groups()) return;
  merge_window(layer, layer.cell_x(group), layer.cell_y(group),
               keys + static_cast<size_t>(group) * match_count(size), size,
               groups + static_cast<size_t>(group) * size);
}

auto kernel_for(int group_size) {
  return group_size > kFewMatches ? match_kernel_for<kAnySearch, kManyMatches, uint32_t>()
                                  : match_kernel_for<kAnySearch, kFewMatches, uint32_t>();
}

}  // namespace

void configure_match_window(int group_size) {
  allow_shared_memory(kernel_for(group_size), kMatchShapes[kAnySearch].match_bytes());
}

void match_window(const Queue& queue, const Geometry& geometry, const Tiling& tiling,
                  const Guides& guides, const WindowKeys& scratch, const GlobalGroups& groups) {
  launch_match(kernel_for(geometry.group_size), queue, geometry, {tiling, kAnySearch}, guides, {},
               scratch);
  for (int i = 0; i < geometry.layer_count; i++) {
    const Layer& layer = geometry.layers[i];
    if (layer.groups() == 0) continue;
    launch(queue, merge_kernel, ceil_div(layer.groups(), kMergeThreads), kMergeThreads, 0, layer,
           geometry.group_size, scratch[i], groups[i]);
  }
}

}  // namespace cudafilters::denoise::bm3d::wide::cuda
