// What a method comes to for one shape of image. It is the same on both back ends.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/denoise/bm3d/curves.h"
#include "kernels/denoise/bm3d/transform.h"

namespace cudafilters::denoise::bm3d {

// To bound their memory, groups may be matched and filtered in several batches of rows of cells.
struct Batch {
  int index = 0;
  int count = 1;
};

// Channels of one size, which share their groups. An image has one layer of all its channels, or
// one of luma and one of subsampled chroma.
struct Layer {
  int first_channel = 0;
  int channels = 0;
  Axis x, y;
  int max_weight = 0;  // of a group
  // The rows of cells in the selected batch. A small layer has none in some batches.
  int first_row = 0;
  int rows = y.cells;

  void select(Batch batch) {
    first_row = batch.index * y.cells / batch.count;
    rows = (batch.index + 1) * y.cells / batch.count - first_row;
  }

  [[nodiscard]] HOST_DEVICE int end_channel() const { return first_channel + channels; }

  // Groups are numbered within the batch: cell by cell, and row by row within a cell.
  [[nodiscard]] HOST_DEVICE int groups() const { return rows * x.cells * kCellBlocks; }
  [[nodiscard]] HOST_DEVICE int first_group(int cell_x, int cell_y) const {
    return ((cell_y - first_row) * x.cells + cell_x) * kCellBlocks;
  }
  [[nodiscard]] HOST_DEVICE int cell_x(int group) const { return group / kCellBlocks % x.cells; }
  [[nodiscard]] HOST_DEVICE int cell_y(int group) const {
    return first_row + group / kCellBlocks / x.cells;
  }
  // The last cells may overhang the grid. Their spare groups are matched, but never aggregated.
  [[nodiscard]] HOST_DEVICE bool has_reference(int group) const {
    return cell_x(group) * kCellSide + group % kCellSide < x.references &&
           cell_y(group) * kCellSide + group / kCellSide % kCellSide < y.references;
  }
  // The position is relative to the start of the search window.
  [[nodiscard]] HOST_DEVICE bool window_contains(int across, int down) const {
    return across >= 0 && across < x.window_side && down >= 0 && down < y.window_side;
  }
};

constexpr int kMaxLayers = 2;
template <typename T>
using PerLayer = std::array<T, kMaxLayers>;

enum class Shrinker { kThreshold, kWiener, kLearned };

// Each pass after the first takes the previous pass's estimate as its pilot.
struct Pass {
  Shrinker shrinker;
  // Whether it finds new groups: on the noisy frame in the first pass, and later on the pilot.
  bool matches;
  Basis basis;  // kPreset for a learned one
  Transform transform;
  const LearnedCurves* curves = nullptr;  // for kLearned
  // The plan's layers with this pass's grid, which may be shifted or have a smaller search area.
  std::vector<Layer> layers{};  // NOLINT(readability-redundant-member-init): GCC wants it
};

struct Plan {
  Colour colour = Colour::kGrey;
  SampleFormat sample;
  Subsampling chroma_shift;
  Basis basis = Basis::kPreset;
  int search_area = 0;  // as asked for; a small layer's is less
  int group_size = 0;
  std::vector<Layer> layers;
  std::vector<Pass> passes;
  int batches = 1;
  // Whether blocks that have settled get less work. Groups then outlast the frame.
  bool uses_settling = false;
  // Whether a frame may take so long that a stop should not wait for it.
  bool is_slow = false;
  // Whether a much larger picture waits for this one, so that finishing early is worth extra work.
  bool minimises_latency = false;

  // Smaller planes are mirrored out to this size.
  [[nodiscard]] int min_side() const { return min_side_for(match_count(group_size)); }
  [[nodiscard]] int max_groups(const Layer& layer) const {
    return ceil_div(layer.y.cells, batches) * layer.x.cells * kCellBlocks;
  }
  // How many batches keep the groups' memory in proportion to the frame.
  [[nodiscard]] int batches_for(size_t bytes_per_group) const;
};

// The plan for filtering in tiles. make_plan() in bm3d.h adapts it where that cannot be done.
Plan make_tiled_plan(const Image& shape, const Method& method);

}  // namespace cudafilters::denoise::bm3d
