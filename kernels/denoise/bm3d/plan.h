// What a method comes to for one shape of image: the same on every back end.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/denoise/bm3d/fitted.h"
#include "kernels/denoise/bm3d/transform.h"

namespace cudafilters::denoise {

constexpr int kMaxChannels = 3;
constexpr int kMaxLayers = 2;

// To bound their memory, groups are found and filtered in batches of rows of cells.
struct Piece {
  int batch = 0;
  int batches = 1;
  int window_x = 0, window_y = 0;
};

// Channels of one size, which share their groups: all of them, or luma and then subsampled chroma.
struct Layer {
  int first_channel;
  int channels;
  Axis x, y;
  int max_weight = 0;  // of a group
  // The rows of cells in the current piece. A small layer has none in some.
  int first_row = 0;
  int rows = y.cells;

  void select(const Piece& piece) {
    x.select_window(piece.window_x);
    y.select_window(piece.window_y);
    first_row = piece.batch * y.cells / piece.batches;
    rows = x.side > 0 && y.side > 0 ? (piece.batch + 1) * y.cells / piece.batches - first_row : 0;
  }

  // Groups are numbered within the piece: cell by cell, each row by row.
  [[nodiscard]] HOST_DEVICE int groups() const { return rows * x.cells * kCellBlocks; }
  [[nodiscard]] HOST_DEVICE int first_group(int cell_x, int cell_y) const {
    return ((cell_y - first_row) * x.cells + cell_x) * kCellBlocks;
  }
  [[nodiscard]] HOST_DEVICE int cell_x(int group) const { return group / kCellBlocks % x.cells; }
  [[nodiscard]] HOST_DEVICE int cell_y(int group) const {
    return first_row + group / kCellBlocks / x.cells;
  }
  // The last cells may overhang the grid. Their spare groups are matched, but never averaged in.
  [[nodiscard]] HOST_DEVICE bool has_reference(int group) const {
    return cell_x(group) * kCellSide + group % kCellSide < x.references &&
           cell_y(group) * kCellSide + group / kCellSide % kCellSide < y.references;
  }
  [[nodiscard]] HOST_DEVICE bool is_first_window() const { return x.shift == 0 && y.shift == 0; }
  // For a position relative to the window's start.
  [[nodiscard]] HOST_DEVICE bool window_holds(int across, int down) const {
    return across >= 0 && across < x.side && down >= 0 && down < y.side;
  }
};

enum class Shrinker { kThreshold, kWiener, kFitted };

// Each pass after the first takes the estimate before it as its pilot.
struct Pass {
  Shrinker shrinker;
  bool matches;  // anew: on luma in the first pass, and later on its pilot
  Transform transform;
  const Curve* curves = nullptr;  // kCurves of them, for kFitted
};

struct Plan {
  Colour colour = Colour::kGrey;
  SampleFormat sample;
  int chroma_shift_y = 0;
  std::vector<Layer> layers;
  std::vector<Pass> passes;
  // Whether the 3D Fourier transform takes the place of the passes' own.
  bool is_fourier = false;
  int group_size = 0;
  // Whether groups are of FarBlocks. Any number of them may then hold one block, so sums are wide.
  bool is_far = false;
  int batches = 1;
  // Whether a frame may take too long to be finished before a stop.
  bool is_slow = false;
  // Whether a much larger picture waits for this one, so that finishing early is worth extra work.
  bool is_urgent = false;

  [[nodiscard]] int most_groups(const Layer& layer) const {
    return ceil_div(layer.y.cells, batches) * layer.x.cells * kCellBlocks;
  }
};

Plan make_plan(const Image& shape, const Method& method);

}  // namespace cudafilters::denoise
