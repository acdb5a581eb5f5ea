// Filters the groups of one tile. The loops are plain, for the compiler to vectorise for each
// instruction set.
#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/core/cpu/prefetch.h"
#include "kernels/denoise/bm3d/cpu/group_filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

struct Area {
  int x, y, width, height;
};

void load_tile(const FilterJob& job, const Area& area, const TileScratch& tile) {
  for (int y = 0; y < area.height; y++) {
    std::copy_n(&job.noisy.at(area.x, area.y + y), area.width, tile.noisy.row(y));
    if (job.has_pilot())
      std::copy_n(&job.pilot.at(area.x, area.y + y), area.width, tile.pilot.row(y));
  }
  std::fill(tile.numerator.data, tile.numerator.row(area.height), 0.0F);
  std::fill(tile.weights.data, tile.weights.row(area.height), 0);
}

// Collects groups, and filters them whenever there are enough.
class GroupQueue {
 public:
  GroupQueue(const FilterJob& job, int group_size, const Area& area, const TileScratch& tile)
      : filter_(job, group_size), group_size_(group_size), job_(job), area_(area), tile_(tile) {}

  // The search window starts at (x, y) of the frame.
  void add(const Offset* blocks, int x, int y) {
    Group& group = groups_[count_++];
    const int window = (y - area_.y) * TileScratch::kPitch + x - area_.x;
    for (int i = 0; i < group_size_; i++) {
      group.corners[i] =
          static_cast<uint16_t>(window + blocks[i].y * TileScratch::kPitch + blocks[i].x);
    }
    group.relative_sigma = job_.noise.relative_sigma(x + blocks->x, y + blocks->y);
    if (count_ == groups_.size()) flush();
  }

  void flush() {
    const std::span groups = std::span(groups_).first(std::exchange(count_, 0));
    filter_(groups, tile_);
    const int aggregated = aggregated_blocks(job_.pass().shrinker, group_size_);
    for (const Group& group : groups) {
      for (int i = 0; i < aggregated; i++) tile_.weights.data[group.corners[i]] += group.weight;
    }
  }

 private:
  GroupFilter filter_;
  int group_size_;
  const FilterJob& job_;
  const Area& area_;
  const TileScratch& tile_;
  std::array<Group, kCellBlocks> groups_;
  size_t count_ = 0;
};

// The frame's sums are integers, so the order in which threads get here does not matter.
void add_to_frame(const FilterJob& job, const Area& area, const TileScratch& tile,
                  Accumulator<TiledPrecision>& frame) {
  const float scale = kNumeratorScale / job.noise.sigma();
  const int width = area.width;
  const std::lock_guard lock(frame.lock);
  for (int y = 0; y < area.height; y++) {
    int32_t* sums = &frame.numerator.at(area.x, area.y + y);
    auto* weights = frame.weight_at(area.x, area.y + y);
    const float* tile_sums = tile.numerator.row(y);
    const auto* tile_weights = tile.weights.row(y);
    for (int x = 0; x < width; x++) sums[x] += static_cast<int32_t>(rintf(tile_sums[x] * scale));
    for (int x = 0; x < width; x++) weights[x] += tile_weights[x];
  }
}

// Filtering leaves the memory idle. So it asks, a few rows at a time, for the sums that the tile
// will be added to.
void prefetch_sums(const Area& area, const Accumulator<TiledPrecision>& frame, int first, int end) {
  for (int y = area.y + first; y < area.y + end; y++) {
    prefetch(&frame.numerator.at(area.x, y), area.width);
    prefetch(frame.weight_at(area.x, y), area.width);
  }
}

void filter_groups(const FilterJob& job, const Table<Offset>& groups, const TileScratch& tile,
                   Accumulator<TiledPrecision>& accumulator) {
  const Layer& layer = job.layer;
  const Size cells = tile_cells(layer);
  const int left = layer.x.window_start(job.cell_x);
  const int top = layer.y.window_start(job.cell_y);
  const Area area{left, top, std::min(layer.x.extent(cells.width), layer.x.size - left),
                  std::min(layer.y.extent(cells.height), layer.y.size - top)};
  load_tile(job, area, tile);

  GroupQueue queue(job, job.plan.group_size, area, tile);
  std::optional<GroupQueue> settled_queue;
  if (!job.noise.settling.empty())
    settled_queue.emplace(job, tuning::kSettledGroupSize, area, tile);
  const int end_x = std::min(job.cell_x + cells.width, layer.x.cells);
  const int end_y = std::min(job.cell_y + cells.height, layer.first_row + layer.rows);
  for (int cell_y = job.cell_y; cell_y < end_y; cell_y++) {
    for (int cell_x = job.cell_x; cell_x < end_x; cell_x++) {
      const int first = layer.first_group(cell_x, cell_y);
      const int done = (cell_y - job.cell_y) * (end_x - job.cell_x) + cell_x - job.cell_x;
      const int all = (end_y - job.cell_y) * (end_x - job.cell_x);
      prefetch_sums(area, accumulator, area.height * done / all, area.height * (done + 1) / all);
      prefetch(groups.row(first + kCellBlocks), ptrdiff_t{kCellBlocks} * groups.width);
      const int x = layer.x.window_start(cell_x);
      const int y = layer.y.window_start(cell_y);
      const int columns = min(layer.x.references - cell_x * kCellSide, kCellSide);
      const int rows = min(layer.y.references - cell_y * kCellSide, kCellSide);
      // Groups that are filtered together should add to different rows, or they wait for each
      // other.
      for (int column = 0; column < columns; column++) {
        for (int row = 0; row < rows; row++) {
          const int across = cell_x * kCellSide + column;
          const int down = cell_y * kCellSide + row;
          if (job.noise.skips(layer.x, layer.y, across, down)) continue;
          const bool is_settled = job.noise.has_settled(layer.x, layer.y, across, down);
          (settled_queue && is_settled ? *settled_queue : queue)
              .add(groups.row(first + row * kCellSide + column), x, y);
        }
      }
    }
  }
  queue.flush();
  if (settled_queue) settled_queue->flush();
  add_to_frame(job, area, tile, accumulator);
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::cpu {

HWY_EXPORT(filter_groups);

void filter_tile(const FilterJob& job, const Table<Offset>& groups, const TileScratch& tile,
                 Accumulator<TiledPrecision>& accumulator) {
  HWY_DYNAMIC_DISPATCH(filter_groups)(job, groups, tile, accumulator);
}

}  // namespace cudafilters::denoise::bm3d::cpu
#endif
