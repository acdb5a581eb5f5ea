#include "kernels/bm3d/cuda/matrices.h"

#include <cuda_fp16.h>

#include "kernels/bm3d/pixel.h"
#include "kernels/bm3d/shrink.h"

namespace cudafilters::bm3d::gpu {
namespace {

uint32_t halves(float low, float high) {
  const __half2_raw pair = __floats2half2_rn(low, high);
  return pair.x | static_cast<uint32_t>(pair.y) << 16;
}

LaneMatrices::Butterfly butterfly(float low, float high) {
  const uint32_t plus = halves(low * kInvSqrt2, high * kInvSqrt2);
  return {plus, plus, plus, halves(-low * kInvSqrt2, -high * kInvSqrt2)};
}

}  // namespace

WarpMatrices make_warp_matrices(const Transform& transform) {
  WarpMatrices matrices{};
  for (size_t lane = 0; lane < matrices.size(); lane++) {
    const size_t row = lane / 4;
    const size_t column = lane % 4;
    const float* forward = transform.forward[row];
    const float* inverse = transform.tapered_inverse[row];
    // Row n of the last product becomes half n % 2 of lane column n / 2.
    const float* interleaved = transform.tapered_inverse[row / 2 + row % 2 * kLaneColumnGap];
    matrices[lane] = {.along_rows = butterfly(forward[column], forward[column + kLaneColumnGap]),
                      .back_down_columns = butterfly(inverse[2 * column], inverse[2 * column + 1]),
                      .down_columns = halves(forward[2 * column], forward[2 * column + 1]),
                      .back_along_rows = halves(interleaved[2 * column] * kSumScale,
                                                interleaved[2 * column + 1] * kSumScale)};
  }
  return matrices;
}

}  // namespace cudafilters::bm3d::gpu
