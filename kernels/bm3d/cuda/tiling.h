// The cells that one thread block matches or filters, and their place in shared memory.
#pragma once

#include <array>

#include "kernels/bm3d/shrink.h"
#include "kernels/cuda/runtime.h"

namespace cudafilters::bm3d::gpu {

constexpr int kMaxTileWarps = 16;
constexpr int kQuad = 4;  // pixels that a lane loads or stores at once
constexpr int kWeightsPerVector = 16 / sizeof(CornerWeight);

// Kernels are compiled for each shape, which turns their shared-memory addressing into constants.
struct TileShape {
  int pitch, rows;

  // An odd number of quads puts the rows of a block in different banks; a warp loads a whole row.
  [[nodiscard]] constexpr bool is_valid() const {
    return pitch % (2 * kQuad) == kQuad && pitch <= 32 * kQuad && rows >= kWindowPixels;
  }
  [[nodiscard]] HOST_DEVICE constexpr int pixels() const { return pitch * rows; }
  [[nodiscard]] HOST_DEVICE constexpr int corner_rows() const { return rows - kBlock + 1; }
  // Rows of weights start on a whole vector, up to a quad before the tile, and have no corners in
  // the tile's last seven columns.
  [[nodiscard]] HOST_DEVICE constexpr int weight_pitch() const {
    return round_up(kQuad + pitch - kBlock + 1, kWeightsPerVector);
  }
  [[nodiscard]] HOST_DEVICE constexpr int weights() const { return weight_pitch() * corner_rows(); }

  // Guide words and candidate keys.
  [[nodiscard]] constexpr size_t match_bytes() const {
    return sizeof(uint32_t) * pitch * (rows + corner_rows());
  }
  // Noisy samples, sums, the basic estimate if there is one, and corner weights.
  [[nodiscard]] constexpr size_t filter_bytes(Pass pass) const {
    return sizeof(uint32_t) * pixels() * (pass == Pass::kWiener ? 3 : 2) +
           sizeof(CornerWeight) * weights();
  }
};

// 4x4 cells at step 4; 3x2 at step 7; and one for sm_75.
constexpr std::array<TileShape, 3> kTileShapes = {{{92, 87}, {100, 67}, {76, 55}}};
static_assert(kTileShapes.back().filter_bytes(Pass::kWiener) <= size_t{64} * 1024);

struct Tiling {
  int shape;  // in kTileShapes
  int cells_x, cells_y;
};

// The tile that holds the most cells, among those that fit.
Tiling choose_tiling(const Axis& axis, const cuda::Limits& limits);

}  // namespace cudafilters::bm3d::gpu
