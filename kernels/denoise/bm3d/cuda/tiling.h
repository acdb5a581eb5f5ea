// The cells that one thread block matches or filters, and how they lie in shared memory.
#pragma once

#include <array>

#include "kernels/core/cuda/runtime.h"
#include "kernels/denoise/bm3d/aggregate.h"
#include "kernels/denoise/bm3d/shrink.h"

namespace cudafilters::denoise::bm3d::cuda {

using namespace cudafilters::cuda;

constexpr int kMaxTileWarps = 16;
constexpr int kQuad = 4;  // pixels that a lane loads or stores at once
// A warp loads a whole row.
constexpr int kMaxPitch = 32 * kQuad;

// A group that a thread block is to filter.
struct alignas(16) ListedGroup {
  uint32_t number : 31;  // within the batch
  uint32_t is_settled : 1;
  // Where its search window starts: in bytes among the samples, and as an index among the frame's
  // corner weights.
  uint32_t samples, weights;
  float relative_sigma;
};

struct TileShape {
  int pitch, rows;

  // The smallest shape that holds these pixels. Search windows start on even pixels, and tiles on
  // whole quads. An odd number of quads puts the rows of a block in different banks.
  static constexpr TileShape around(int columns, int rows) {
    return {round_up(columns + (kQuad - 2) - kQuad, 2 * kQuad) + kQuad, rows};
  }

  [[nodiscard]] HOST_DEVICE constexpr int pixels() const { return pitch * rows; }
  [[nodiscard]] HOST_DEVICE constexpr int corner_rows() const { return rows - kBlock + 1; }

  // For the guide's words and the candidates' keys.
  [[nodiscard]] constexpr size_t match_bytes() const {
    return sizeof(uint32_t) * pitch * (rows + corner_rows());
  }
  // For the numerator, the noisy samples, the pilot if there is one, and the list of groups with
  // its length.
  [[nodiscard]] constexpr size_t filter_bytes(Shrinker shrinker, int cells) const {
    return sizeof(uint32_t) * pixels() * (shrinker == Shrinker::kThreshold ? 2 : 3) +
           sizeof(ListedGroup) * (cells * kCellBlocks + 1);
  }
};

// Matching is compiled for each of these, which turns its addressing and its loops into constants.
struct MatchShape : TileShape {
  int side;  // of the search window, or 0 for any
};
constexpr std::array kMatchShapes = {
    MatchShape{TileShape::around(87, 87), 0},
    MatchShape{TileShape::around(87, 87), 32},    // 4x4 cells of the balanced preset
    MatchShape{TileShape::around(95, 67), 32},    // 3x2 of the fast one
    MatchShape{TileShape::around(103, 103), 48},  // 4x4 of the best
    MatchShape{TileShape::around(87, 87), 48}};   // 3x3 of the best, where shared memory is small

constexpr int kAnySearch = 0;

constexpr size_t kMinSharedBytes = size_t{64} * 1024;
constexpr int kMaxWindowPixels = kMaxWindow + kBlock - 1;
static_assert(kMatchShapes[kAnySearch].match_bytes() <= kMinSharedBytes &&
              kMatchShapes[kAnySearch].rows >= kMaxWindowPixels);
static_assert(TileShape::around(kMaxWindowPixels, kMaxWindowPixels)
                  .filter_bytes(Shrinker::kWiener, 1) <= kMinSharedBytes);

struct Tiling {
  int cells_x, cells_y;

  [[nodiscard]] HOST_DEVICE int cells() const { return cells_x * cells_y; }
};

struct MatchTiling : Tiling {
  int shape;  // in kMatchShapes
};

struct FilterTiling : Tiling {
  TileShape shape;
  int blocks_per_multiprocessor;
  int min_warp_groups;
};

// Each is the tile that holds the most cells, among those that fit. If the plan minimises
// latency, its filter tiles are kept small enough that every multiprocessor gets one.
MatchTiling choose_match_tiling(const Plan& plan, const Pass& pass, const Limits& limits);
FilterTiling choose_filter_tiling(const Plan& plan, const Pass& pass, const Limits& limits);
// This one is for the shape kAnySearch, which fits every GPU.
Tiling choose_any_search_tiling(const Plan& plan);

}  // namespace cudafilters::denoise::bm3d::cuda
