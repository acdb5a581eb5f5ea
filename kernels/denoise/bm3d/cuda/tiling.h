// The cells that one thread block matches or filters, and their place in shared memory.
#pragma once

#include <array>

#include "kernels/core/cuda/runtime.h"
#include "kernels/denoise/bm3d/shrink.h"

namespace cudafilters::denoise::gpu {

constexpr int kMaxTileWarps = 16;
constexpr int kQuad = 4;  // pixels that a lane loads or stores at once
constexpr int kWeightsPerVector = 16 / sizeof(NarrowSums::CornerWeight);
// A warp loads a whole row.
constexpr int kMaxPitch = 32 * kQuad;

struct TileShape {
  int pitch, rows;

  // The least that holds these pixels. Windows start on even pixels, and tiles on whole quads. An
  // odd number of quads puts the rows of a block in different banks.
  static constexpr TileShape around(int columns, int rows) {
    return {round_up(columns + (kQuad - 2) - kQuad, 2 * kQuad) + kQuad, rows};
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
  // Sums, noisy samples, the pilot if there is one, and corner weights.
  [[nodiscard]] constexpr size_t filter_bytes(Shrinker shrinker) const {
    return sizeof(uint32_t) * pixels() * (shrinker == Shrinker::kThreshold ? 2 : 3) +
           sizeof(NarrowSums::CornerWeight) * weights();
  }
};

// Matching is compiled for each of these, which turns its addressing and its loops into constants.
struct MatchShape : TileShape {
  int side;  // of the window; 0 takes any search
};
constexpr std::array kMatchShapes = {
    MatchShape{TileShape::around(87, 87), 0},
    MatchShape{TileShape::around(87, 87), 32},   // 4x4 cells of the balanced preset
    MatchShape{TileShape::around(95, 67), 32},   // 3x2 of the fast one
    MatchShape{TileShape::around(91, 91), 48}};  // 4x4 of the best

constexpr size_t kLeastSharedBytes = size_t{64} * 1024;
constexpr int kMaxWindowPixels = kMaxWindow + kBlock - 1;
static_assert(kMatchShapes[0].match_bytes() <= kLeastSharedBytes &&
              kMatchShapes[0].rows >= kMaxWindowPixels);
static_assert(TileShape::around(kMaxWindowPixels, kMaxWindowPixels)
                  .filter_bytes(Shrinker::kWiener) <= kLeastSharedBytes);

struct Tiling {
  int cells_x, cells_y;
};

struct MatchTiling : Tiling {
  int shape;  // in kMatchShapes
};

struct FilterTiling : Tiling {
  TileShape shape;
  int least_warp_rows;  // of references
};

// Each is the tile that holds the most cells, among those that fit. An urgent plan's filter
// tiles are kept small enough to reach every multiprocessor.
MatchTiling choose_match_tiling(const Plan& plan, const cuda::Limits& limits);
FilterTiling choose_filter_tiling(const Plan& plan, Shrinker shrinker, const cuda::Limits& limits);

}  // namespace cudafilters::denoise::gpu
