// The stages of the CPU back end and the memory that they share. Each call does one piece of a
// frame, and the pieces of a stage can run in any order or together.
#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "kernels/bm3d/pixel.h"
#include "kernels/bm3d/shrink.h"
#include "kernels/cpu/array2d.h"

namespace cudafilters::bm3d::host {

using cpu::Array2d;

// Rows of the frame that make one piece of work, in the stages that go by rows.
constexpr int kBandRows = 16;
// Cells on a side of one piece of filtering. Its spectra stay in the L2 cache.
constexpr int kTileCells = 4;

struct ChannelWork {
  Array2d<float> noisy;
  Array2d<float> basic;  // the first pass's estimate
  Array2d<NoiseSum> sums;
  // With kBlock - 1 rows above the picture and as many columns left of it, which stay zero.
  Array2d<CornerWeight> weights;
  float sigma = 0;
};

struct LayerWork : Layer {
  explicit LayerWork(const Layer& layer);

  // Each element holds two guide samples, at x and x + 1. Windows may overhang the picture.
  Array2d<std::array<int16_t, 2>> guide_pairs;
  Array2d<Group> groups;  // a row for each cell
  std::vector<ChannelWork> work;
};

// One thread's memory for filtering a tile.
struct TileScratch {
  explicit TileScratch(const Axis& axis);

  int side;
  // Row x holds, for each y, the transform of the kBlock samples right of (x, y). Each block that
  // has its left edge at x is then contiguous, and half transformed already.
  Array2d<float> noisy, pilot, removed;
  Array2d<float> sums;
  Array2d<CornerWeight> weights;
};

float measure_sigma(const Image& in, int channel);

// Fills `noisy` and `guide_pairs`.
void prepare_band(LayerWork& layer, const Image& in, int band);
// Fills `groups`.
void match_cell(LayerWork& layer, int cell_x, int cell_y);

struct TileJob {
  const LayerWork& layer;
  ChannelWork& channel;
  std::mutex& channel_lock;
  Pass pass;
  const Transform& transform;
  int first_cell_x, first_cell_y;
};
// Adds to `sums` and `weights`.
void filter_tile(const TileJob& job, TileScratch& scratch);

// Both divide `sums` by `weights` and subtract the quotient: into `basic`, or into the picture.
// They leave `sums` zero.
void finish_basic_band(LayerWork& layer, int band);
void finish_image_band(LayerWork& layer, const Image& in, const Image& out, View view, int band);

}  // namespace cudafilters::bm3d::host
