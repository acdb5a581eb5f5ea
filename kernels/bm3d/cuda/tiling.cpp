#include "kernels/bm3d/cuda/tiling.h"

namespace cudafilters::bm3d::gpu {
namespace {

// With two blocks on a multiprocessor, one computes while the other loads. Where shared memory is
// small, that would cost more in overlap between tiles than it gains.
size_t shared_budget(const cuda::Limits& limits) {
  constexpr int kReservedPerBlock = 1024;
  constexpr int kSmallestWorthHalving = 128 * 1024;
  return limits.shared_bytes_per_multiprocessor >= kSmallestWorthHalving
             ? limits.shared_bytes_per_multiprocessor / 2 - kReservedPerBlock
             : limits.shared_bytes_per_block;
}

int cells_within(const Axis& axis, int pixels, int most) {
  int cells = 1;
  while (cells < most && axis.extent(cells + 1) <= pixels) cells++;
  return cells;
}

}  // namespace

Tiling choose_tiling(const Axis& axis, const cuda::Limits& limits) {
  // Windows start on even pixels, and tiles on whole quads.
  constexpr int kAlignmentLoss = kQuad - 2;
  Tiling best{};
  for (int i = 0; i < static_cast<int>(kTileShapes.size()); i++) {
    const TileShape& shape = kTileShapes[i];
    if (shape.filter_bytes(Pass::kWiener) > shared_budget(limits)) continue;
    const int cells_x = cells_within(axis, shape.pitch - kAlignmentLoss, kMaxTileWarps);
    const int cells_y = cells_within(axis, shape.rows, kMaxTileWarps / cells_x);
    if (cells_x * cells_y > best.cells_x * best.cells_y) best = {i, cells_x, cells_y};
  }
  return best;
}

}  // namespace cudafilters::bm3d::gpu
