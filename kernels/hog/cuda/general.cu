// Blocks of any geometry, in two kernels. A thread casts each pixel's vote. Then a warp takes each
// block, and a lane gathers each of its values, so no two threads ever add to one sum.
#include "kernels/core/cuda/launch.cuh"
#include "kernels/core/cuda/warp.cuh"
#include "kernels/hog/cuda/stages.h"
#include "kernels/hog/votes.h"

namespace cudafilters::hog::cuda {
namespace {

constexpr int kWarps = 8;

template <Variant kVariant>
__global__ void cast_votes(const __grid_constant__ Batch batch) {
  const Params& params = batch.params;
  const Source source = batch.source(blockIdx.z);
  const int x = blockIdx.x * kWarpSize + threadIdx.x;
  const int y = blockIdx.y * kWarps + threadIdx.y;
  await_previous_kernel();
  if (x >= source.size.width || y >= source.size.height) return;

  Vote vote;
  if constexpr (kVariant == Variant::kSkimage) {
    const auto gradient = strongest_gradient<double>(source, x, y, params.gamma);
    vote = {sqrtf(gradient.squared_magnitude()),
            static_cast<float>(nearest_bin(gradient, params, *batch.tables))};
  } else {
    const auto gradient = strongest_gradient<float>(source, x, y, params.gamma);
    vote = {sqrtf(gradient.squared_magnitude()),
            bin_position(gradient, params.bins, params.is_signed)};
  }
  vote.magnitude *= gradient_scale(source, params);
  batch.votes[batch.pictures[blockIdx.z].first_pixel + y * source.size.width + x] = vote;
}

// Sums the votes for one value of a block. `votes` points at the block's top left pixel.
__device__ float gather(const Batch& batch, const Vote* votes, int width, int value) {
  const Params& params = batch.params;
  const AxisWeights& across = batch.tables->across;
  const AxisWeights& down = batch.tables->down;
  const int cell = value / params.bins;
  const bool by_rows = params.variant == Variant::kSkimage;
  const int cell_x = by_rows ? cell % params.block.width : cell / params.block.height;
  const int cell_y = by_rows ? cell / params.block.width : cell % params.block.height;
  const auto bin = static_cast<float>(value % params.bins);

  float sum = 0;
  for (int y = down.first(cell_y); y < down.end(cell_y); y++) {
    float row = 0;
#pragma unroll 4
    for (int x = across.first(cell_x); x < across.end(cell_x); x++) {
      const Vote vote = votes[y * width + x];
      row += across.at(cell_x, x) * vote.magnitude * share_of(bin, vote.position, params.bins);
    }
    sum += row * down.at(cell_y, y);
  }
  return sum;
}

__global__ void gather_blocks(const __grid_constant__ Batch batch) {
  const Params& params = batch.params;
  const Batch::Picture& picture = batch.pictures[blockIdx.z];
  const Size blocks = batch.blocks(blockIdx.z);
  const int column = blockIdx.x * kWarps + threadIdx.y;
  const int row = blockIdx.y;
  await_previous_kernel();
  if (column >= blocks.width || row >= blocks.height) return;

  const Vote* votes = batch.votes + picture.first_pixel +
                      (batch.origin.height + row * params.stride.height) * picture.size.width +
                      batch.origin.width + column * params.stride.width;
  const Layout layout = batch.layout(blocks);
  const auto for_own_values = [&](const auto& work) {
    for (int value = threadIdx.x; value < params.block_floats(); value += kWarpSize)
      work(value, batch.floats[picture.first_float + layout.offset(column, row, value)]);
  };
  for_own_values(
      [&](int index, float& value) { value = gather(batch, votes, picture.size.width, index); });

  const Normaliser normaliser(params);
  for (int round = 0; round < normaliser.rounds(); round++) {
    float sum = 0;
    for_own_values([&](int, float value) { sum += normaliser.term(value); });
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
      sum += __shfl_xor_sync(kAllLanes, sum, distance);
    const float scale = normaliser.scale(round, sum);
    for_own_values([&](int, float& value) { value = normaliser.finish(round, value * scale); });
  }
}

}  // namespace

void compute_general_blocks(const Queue& queue, const Batch& batch) {
  const dim3 threads(kWarpSize, kWarps);
  const Size size = batch.pictures[0].size;
  const Size blocks = batch.blocks(0);
  launch(queue,
         batch.params.variant == Variant::kSkimage ? cast_votes<Variant::kSkimage>
                                                   : cast_votes<Variant::kOpenCv>,
         dim3(ceil_div(size.width, kWarpSize), ceil_div(size.height, kWarps), batch.count), threads,
         0, batch);
  launch(queue, gather_blocks, dim3(ceil_div(blocks.width, kWarps), blocks.height, batch.count),
         threads, 0, batch);
}

}  // namespace cudafilters::hog::cuda
