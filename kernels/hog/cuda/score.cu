// Every window's score, in single precision.
//
// A thread scores eight windows that lie one below another. It keeps a ring of quads in registers,
// so that each load serves all eight windows. Lanes are neighbouring columns, and the L1 cache
// shares the blocks between them.
#include "kernels/core/cuda/launch.cuh"
#include "kernels/core/cuda/warp.cuh"
#include "kernels/hog/cuda/stages.h"

namespace cudafilters::hog::cuda {
namespace {

constexpr int kColumns = 16;
// This many warps split the dot products of a tile's windows. Each takes some of a block's quads.
constexpr int kSplitWarps = 9;
constexpr int kTileRows = kWarpSize / kColumns * kScoredRows;

__device__ void add_product(float& sum, float4 a, float4 b) {
  sum = fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

// Adds the products for one quad of each block in one column of the window. kHeight is the window's
// height in blocks, or 0 to take it from `height`.
template <int kHeight>
__device__ void add_column(const float4* __restrict__ values, int pitch,
                           const float4* __restrict__ weights, int height,
                           float (&scores)[kScoredRows]) {
  float4 ring[kScoredRows];
#pragma unroll
  for (int i = 0; i + 1 < kScoredRows; i++, values += pitch) ring[i] = *values;
#pragma unroll(kHeight > 0 ? 2 : 1)
  for (int first = 0; first < (kHeight > 0 ? kHeight : height); first += kScoredRows) {
#pragma unroll
    for (int y = 0; y < kScoredRows; y++, values += pitch) {
      if (first + y >= (kHeight > 0 ? kHeight : height)) break;
      ring[(y + kScoredRows - 1) % kScoredRows] = *values;
      const float4 weight = weights[first + y];
#pragma unroll
      for (int i = 0; i < kScoredRows; i++)
        add_product(scores[i], ring[(y + i) % kScoredRows], weight);
    }
  }
}

template <int kHeight>
__global__ void __launch_bounds__(kWarpSize* kSplitWarps)
    score(const __grid_constant__ Batch batch, const Classifier classifier, const Phase phase) {
  __shared__ float partial_sums[kSplitWarps][kScoredRows][kWarpSize];
  const Size blocks = batch.blocks(blockIdx.z);
  const Size window = classifier.window;
  const Size windows{blocks.width - window.width + 1, blocks.height - window.height + 1};
  const int left = blockIdx.x * kColumns;
  const int top = blockIdx.y * kTileRows;
  const int x = left + threadIdx.x % kColumns;
  const int y = top + threadIdx.x / kColumns * kScoredRows;
  await_previous_kernel();
  if (left >= windows.width || top >= windows.height) return;

  const Layout layout = batch.layout(blocks);
  const float* corner = batch.floats + batch.pictures[blockIdx.z].first_float +
                        layout.offset(min(x, windows.width - 1), min(y, windows.height - 1));
  float scores[kScoredRows] = {};
  for (int quad = threadIdx.y; quad < ceil_div(batch.params.block_floats(), 4);
       quad += kSplitWarps) {
    const auto* values = reinterpret_cast<const float4*>(corner + quad * layout.quad);
    for (int column = 0; column < window.width; column++) {
      add_column<kHeight>(values + column, blocks.width,
                          classifier.weights + (quad * window.width + column) * window.height,
                          window.height, scores);
    }
  }
#pragma unroll
  for (int i = 0; i < kScoredRows; i++) partial_sums[threadIdx.y][i][threadIdx.x] = scores[i];
  __syncthreads();

  for (int i = threadIdx.y; i < kScoredRows && x < windows.width && y + i < windows.height;
       i += kSplitWarps) {
    float total = classifier.bias;
    for (const auto& partial : partial_sums) total += partial[i][threadIdx.x];
    phase.report_if_hit(classifier.first_level + blockIdx.z, x, y + i, total, [&](const Hit& hit) {
      // Counting stops once the list is full, so that the count cannot overflow.
      if (*static_cast<volatile unsigned*>(classifier.found) > kMaxHits) return;
      const unsigned place = atomicAdd(classifier.found, 1U);
      if (place <= kMaxHits) classifier.hits[place] = hit;
    });
  }
}

}  // namespace

void score_windows(const Queue& queue, const Batch& batch, const Classifier& classifier,
                   const Phase& phase) {
  constexpr int kPersonHeight = 15;
  const Size blocks = batch.blocks(0);
  const dim3 grid(ceil_div(blocks.width - classifier.window.width + 1, kColumns),
                  ceil_div(blocks.height - classifier.window.height + 1, kTileRows), batch.count);
  launch(queue, classifier.window.height == kPersonHeight ? score<kPersonHeight> : score<0>, grid,
         dim3(kWarpSize, kSplitWarps), 0, batch, classifier, phase);
}

}  // namespace cudafilters::hog::cuda
