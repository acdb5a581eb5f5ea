#include "kernels/denoise/bm3d/cuda/tiling.h"

#include <climits>

namespace cudafilters::denoise::bm3d::cuda {
namespace {

constexpr int kMostColumns = 4;  // of cells

// With two thread blocks on a multiprocessor, one computes while the other loads. Where shared
// memory is small, that would cost more in overlap between tiles than it gains.
bool holds_several_blocks(const Limits& limits) {
  constexpr int kSmallestWorthHalving = 128 * 1024;
  return limits.shared_bytes_per_multiprocessor >= kSmallestWorthHalving;
}

size_t shared_budget(const Limits& limits) {
  constexpr int kReservedPerBlock = 1024;
  return holds_several_blocks(limits)
             ? limits.shared_bytes_per_multiprocessor / 2 - kReservedPerBlock
             : limits.shared_bytes_per_block;
}

// Once tiles overlap this little, more of them in flight is worth more than taller ones.
int rows_worth_having(const Axis& axis) {
  constexpr int kMostRows = 8;
  constexpr double kLittleOverlap = 1.4;
  int rows = 1;
  while (rows < kMostRows && axis.extent(rows) > kLittleOverlap * rows * kCellSide * axis.step)
    rows++;
  return rows;
}

// The widest of the tilings that have the most cells.
template <typename Fits>
Tiling largest(int most_rows, const Fits& fits) {
  Tiling best{};
  for (int columns = kMostColumns; columns > 0; columns--) {
    for (int rows = 1; rows <= most_rows; rows++) {
      const Tiling tiling{columns, rows};
      if (tiling.cells() > best.cells() && fits(tiling)) best = tiling;
    }
  }
  return best;
}

// The most cells that a tile may have if every multiprocessor is to get a tile.
int cells_to_spread(const Plan& plan, const Limits& limits) {
  int cells = 0;
  for (const Layer& layer : plan.layers) cells += layer.x.cells * layer.y.cells * layer.channels;
  return max(kMostColumns, cells / limits.multiprocessors);
}

TileShape shape_of(const Tiling& tiling, const Axis& x, const Axis& y) {
  return TileShape::around(x.extent(tiling.cells_x), y.extent(tiling.cells_y));
}

Tiling largest_for_matching(const Layer& luma, const MatchShape& room) {
  Axis x = luma.x;
  Axis y = luma.y;
  // The kernel scans whole squares of positions, even where the search window ends inside one.
  x.window_side = round_up(x.window_side, kSquare);
  y.window_side = round_up(y.window_side, kSquare);
  return largest(kMaxTileWarps / kMostColumns, [&](const Tiling& candidate) {
    const TileShape shape = shape_of(candidate, x, y);
    return shape.pitch <= room.pitch && shape.rows <= room.rows;
  });
}

}  // namespace

Tiling choose_any_search_tiling(const Plan& plan) {
  return largest_for_matching(plan.layers.front(), kMatchShapes[kAnySearch]);
}

MatchTiling choose_match_tiling(const Plan& plan, const Pass& pass, const Limits& limits) {
  const Layer& luma = pass.layers.front();
  MatchTiling best{largest_for_matching(luma, kMatchShapes[kAnySearch]), kAnySearch};
  if (plan.group_size > kFewMatches) return best;
  for (int i = 0; i < static_cast<int>(kMatchShapes.size()); i++) {
    const MatchShape& room = kMatchShapes[i];
    if (room.side != luma.x.window_side || room.match_bytes() > shared_budget(limits)) continue;
    const Tiling tiling = largest_for_matching(luma, room);
    // The kernel for any search is the slowest, even if its tile is larger.
    if (best.shape == kAnySearch || tiling.cells() > best.cells()) best = {tiling, i};
  }
  return best;
}

FilterTiling choose_filter_tiling(const Plan& plan, const Pass& pass, const Limits& limits) {
  const Axis& axis = pass.layers.front().x;
  const int most_cells = plan.minimises_latency ? cells_to_spread(plan, limits) : INT_MAX;
  const bool is_roomy = holds_several_blocks(limits);
  // The learned curves spill registers to the L1 cache, which is the same memory as shared memory.
  const size_t budget =
      shared_budget(limits) * (is_roomy && pass.shrinker == Shrinker::kLearned ? 5 : 6) / 6;
  const Tiling tiling = largest(rows_worth_having(axis), [&](const Tiling& candidate) {
    const TileShape shape = shape_of(candidate, axis, axis);
    return candidate.cells() <= most_cells && shape.pitch <= kMaxPitch &&
           shape.filter_bytes(Shrinker::kWiener, candidate.cells()) <= budget;
  });
  // A tile that is kept this small has warps to spare, so each takes fewer groups.
  const bool is_spread = most_cells <= 2 * kMostColumns;
  return {tiling, shape_of(tiling, axis, axis), is_roomy ? 2 : 1, is_roomy && !is_spread ? 8 : 4};
}

}  // namespace cudafilters::denoise::bm3d::cuda
