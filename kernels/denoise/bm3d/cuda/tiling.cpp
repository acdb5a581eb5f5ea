#include "kernels/denoise/bm3d/cuda/tiling.h"

#include <climits>

namespace cudafilters::denoise::gpu {
namespace {

constexpr int kMostColumns = 4;  // of cells

// With two blocks on a multiprocessor, one computes while the other loads. Where shared memory is
// small, that would cost more in overlap between tiles than it gains.
bool holds_several_blocks(const cuda::Limits& limits) {
  constexpr int kSmallestWorthHalving = 128 * 1024;
  return limits.shared_bytes_per_multiprocessor >= kSmallestWorthHalving;
}

size_t shared_budget(const cuda::Limits& limits) {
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

int cells_in(const Tiling& tiling) { return tiling.cells_x * tiling.cells_y; }

// The widest of the tilings that have the most cells.
template <typename Fits>
Tiling largest(int most_rows, const Fits& fits) {
  Tiling best{};
  for (int columns = kMostColumns; columns > 0; columns--) {
    for (int rows = 1; rows <= most_rows; rows++) {
      const Tiling tiling{columns, rows};
      if (cells_in(tiling) > cells_in(best) && fits(tiling)) best = tiling;
    }
  }
  return best;
}

// In a tile, so that a small picture has one for each multiprocessor.
int cells_to_spread(const Plan& plan, const cuda::Limits& limits) {
  int cells = 0;
  for (const Layer& layer : plan.layers) cells += layer.x.cells * layer.y.cells * layer.channels;
  return max(kMostColumns, cells / limits.multiprocessors);
}

TileShape shape_of(const Tiling& tiling, const Axis& x, const Axis& y) {
  return TileShape::around(x.extent(tiling.cells_x), y.extent(tiling.cells_y));
}

}  // namespace

MatchTiling choose_match_tiling(const Plan& plan, const cuda::Limits& limits) {
  Axis x = plan.layers.front().x;
  Axis y = plan.layers.front().y;
  const int side = !plan.is_far && plan.group_size <= kFewMatches ? x.side : 0;
  // Whole patches are scanned, whatever part of them counts.
  x.side = round_up(x.side, kPatch);
  y.side = round_up(y.side, kPatch);
  MatchTiling best{};
  for (int i = 0; i < static_cast<int>(kMatchShapes.size()); i++) {
    const MatchShape& room = kMatchShapes[i];
    if ((room.side != 0 && room.side != side) || room.match_bytes() > shared_budget(limits))
      continue;
    const Tiling tiling = largest(kMaxTileWarps / kMostColumns, [&](const Tiling& candidate) {
      const TileShape shape = shape_of(candidate, x, y);
      return shape.pitch <= room.pitch && shape.rows <= room.rows;
    });
    // The shape for any search is the slowest.
    if (best.shape == 0 || cells_in(tiling) > cells_in(best)) best = {tiling, i};
  }
  return best;
}

FilterTiling choose_filter_tiling(const Plan& plan, Shrinker shrinker, const cuda::Limits& limits) {
  const Axis& axis = plan.layers.front().x;
  const int most_cells = plan.is_urgent ? cells_to_spread(plan, limits) : INT_MAX;
  const bool is_roomy = holds_several_blocks(limits);
  // The fitted curves spill registers, which want a share of the same memory as cache.
  const size_t budget =
      shared_budget(limits) * (is_roomy && shrinker == Shrinker::kFitted ? 5 : 6) / 6;
  const Tiling tiling = largest(rows_worth_having(axis), [&](const Tiling& candidate) {
    const TileShape shape = shape_of(candidate, axis, axis);
    return cells_in(candidate) <= most_cells && shape.pitch <= kMaxPitch &&
           shape.filter_bytes(Shrinker::kWiener) <= budget;
  });
  // A tile that is kept this small has warps to spare, so each takes one row.
  const bool is_spread = most_cells <= 2 * kMostColumns;
  return {tiling, shape_of(tiling, axis, axis), is_roomy && !is_spread ? 2 : 1};
}

}  // namespace cudafilters::denoise::gpu
