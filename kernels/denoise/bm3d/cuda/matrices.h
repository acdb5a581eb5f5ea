// A pass's constants as the kernels take them, in pairs of halves. A Transform becomes the matrix
// elements that each lane of a warp holds. group.cuh explains the four products.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/denoise/bm3d/curves.h"
#include "kernels/denoise/bm3d/transform.h"

namespace cudafilters::denoise::bm3d::cuda {

// Lane 4 r + c holds columns c and c + kLaneColumnGap of a block's row r.
constexpr int kLaneColumnGap = kBlock / 2;

struct alignas(16) LaneMatrices {
  // [m m; m -m], column by column: transforms two blocks into their sum and difference.
  using Butterfly = std::array<uint32_t, 4>;

  Butterfly along_rows, back_down_columns;
  uint32_t down_columns, back_along_rows;
};

using WarpMatrices = std::array<LaneMatrices, 32>;

WarpMatrices make_warp_matrices(const Transform& transform);

// Each number becomes a pair of equal halves.
CurveWeights<uint32_t> in_halves(const CurveWeights<float>& weights);

}  // namespace cudafilters::denoise::bm3d::cuda
