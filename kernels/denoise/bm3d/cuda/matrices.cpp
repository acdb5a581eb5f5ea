#include "kernels/denoise/bm3d/cuda/matrices.h"

#include <cuda_fp16.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/denoise/bm3d/aggregate.h"

namespace cudafilters::denoise::bm3d::cuda {
namespace {

uint32_t halves(float low, float high) {
  const __half2_raw pair = __floats2half2_rn(low, high);
  return pair.x | static_cast<uint32_t>(pair.y) << 16;
}

LaneMatrices::Butterfly butterfly(float low, float high) {
  const uint32_t plus = halves(low, high);
  return {plus, plus, plus, halves(-low, -high)};
}

// A row of the forward matrix, scaled and rounded to halves. One that summed to zero still does, or
// a bright block would leak into its details.
std::array<float, kBlock> forward_row(const Transform& transform, size_t frequency, float scale) {
  std::array<float, kBlock> row;
  for (int i = 0; i < kBlock; i++) {
    row[i] = __half2float(__float2half_rn(transform.forward[frequency][i] * scale));
  }
  const auto is_finer = [](float a, float b) { return std::abs(a) < std::abs(b); };
  const float sum = std::accumulate(row.begin(), row.end(), 0.0F);
  if (frequency > 0) *std::min_element(row.begin(), row.end(), is_finer) -= sum;
  return row;
}

std::array<float, kBlock> windowed_inverse_row(const Transform& transform, size_t sample) {
  std::array<float, kBlock> row{};
  for (int i = 0; i < kBlock; i++)
    row[i] = transform.inverse[sample][i] * tuning::KaiserWindow().at[sample];
  return row;
}

}  // namespace

WarpMatrices make_warp_matrices(const Transform& transform) {
  WarpMatrices matrices{};
  for (size_t lane = 0; lane < matrices.size(); lane++) {
    const size_t row = lane / 4;
    const size_t column = lane % 4;
    const std::array across = forward_row(transform, row, kInvSqrt2);
    const std::array down = forward_row(transform, row, 1);
    const std::array inverse = windowed_inverse_row(transform, row);
    // Row n of the last product becomes half n % 2 of lane column n / 2.
    const std::array interleaved =
        windowed_inverse_row(transform, row / 2 + row % 2 * kLaneColumnGap);
    matrices[lane] = {.along_rows = butterfly(across[column], across[column + kLaneColumnGap]),
                      .back_down_columns = butterfly(inverse[2 * column] * kInvSqrt2,
                                                     inverse[2 * column + 1] * kInvSqrt2),
                      .down_columns = halves(down[2 * column], down[2 * column + 1]),
                      .back_along_rows = halves(interleaved[2 * column] * kNumeratorScale,
                                                interleaved[2 * column + 1] * kNumeratorScale)};
  }
  return matrices;
}

CurveWeights<uint32_t> in_halves(const CurveWeights<float>& weights) {
  constexpr size_t kCount = sizeof(weights) / sizeof(float);
  const auto numbers = std::bit_cast<std::array<float, kCount>>(weights);
  std::array<uint32_t, kCount> pairs;
  std::transform(numbers.begin(), numbers.end(), pairs.begin(),
                 [](float number) { return halves(number, number); });
  return std::bit_cast<CurveWeights<uint32_t>>(pairs);
}

}  // namespace cudafilters::denoise::bm3d::cuda
