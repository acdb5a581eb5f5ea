// Blocks on the CPU, for any geometry. A vector's lanes are neighbouring blocks. Each row of pixels
// is first de-interleaved into one short row for each column within a block stride, and from then
// on no value crosses lanes.
#pragma once

#include "kernels/core/cpu/array2d.h"
#include "kernels/hog/block.h"
#include "kernels/hog/source.h"
#include "kernels/hog/tables.h"

namespace cudafilters::hog::cpu {

using namespace cudafilters::cpu;

using Row = AlignedVector<float>;

// The widest vector has kLanes floats. kChains independent sums are interleaved, to hide the
// latency of each multiply-add.
constexpr int kLanes = 16;
constexpr int kChains = 4;
constexpr int kChunk = kChains * kLanes;
// A thread takes a band of this many rows of blocks. Pixels that two bands share are computed
// twice.
constexpr int kBandRows = 16;

// Blocks in planar form, indexed by [row of blocks][value within a block][column of blocks].
struct BlockRows {
  float* data;
  int floats;  // in a block
  int pitch;

  // The pitch is an odd number of cache lines, so that a block's values fall in different cache
  // sets.
  BlockRows(float* data, const Params& params, int blocks_across)
      : data(data),
        floats(params.block_floats()),
        pitch((ceil_div(blocks_across, kLanes) | 1) * kLanes) {}

  [[nodiscard]] size_t size(int rows) const { return static_cast<size_t>(rows) * floats * pitch; }
  [[nodiscard]] float* row(int y, int value) const {
    return data + (ptrdiff_t{y} * floats + value) * pitch;
  }
};

// One thread's scratch memory. Each Array2d holds a de-interleaved row of pixels.
struct BlockScratch {
  BlockScratch(const Params& params, const Tables& tables, const Source& shape);

  // Three rows of pixels of each channel, which start one pixel left of the votes.
  std::vector<Array2d<float>> samples;
  Array2d<float> magnitudes, positions, shares;
  // For each cell across a block, the pixel columns that count in it: where each lies in `shares`,
  // and its weight.
  struct Term {
    ptrdiff_t offset;
    float weight;
  };
  std::vector<std::vector<Term>> cell_terms;
  // The cells that the current row of pixels counts in.
  struct Target {
    int row, cell;
    float weight;
  };
  std::vector<Target> targets;
  Row sums, gradient_x, gradient_y;
};

struct BlockJob {
  const Params& params;
  const Tables& tables;
  const Source& source;
  Size origin;  // of the first block, in pixels
  Size blocks;
  BlockRows out;

  [[nodiscard]] int bands() const {
    return blocks.width > 0 ? ceil_div(blocks.height, kBandRows) : 0;
  }
  // The job for the band that starts at row `top` of the blocks. It writes to `rows`.
  [[nodiscard]] BlockJob band(int top, float* rows) const {
    BlockJob part = *this;
    part.origin.height += top * params.stride.height;
    part.blocks.height = std::min(kBandRows, blocks.height - top);
    part.out.data = rows;
    return part;
  }
};

// Fills `magnitudes` and `positions` for row y. It reuses the samples of the row before, so a
// band's rows must come in order.
void vote_row(const BlockJob& job, int y, bool is_first, BlockScratch& scratch);
// Computes the job's blocks and normalises them.
void compute_blocks(const BlockJob& job, BlockScratch& scratch);

}  // namespace cudafilters::hog::cpu
