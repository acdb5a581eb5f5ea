// Blocks on the CPU, for any geometry. A vector's lanes are neighbouring blocks: each row of pixels
// is first dealt into one short row for each position within a stride, and from then on no value
// crosses lanes.
#pragma once

#include "kernels/core/cpu/array2d.h"
#include "kernels/hog/block.h"
#include "kernels/hog/source.h"
#include "kernels/hog/tables.h"

namespace cudafilters::hog::cpu {

using namespace cudafilters::cpu;

using Row = AlignedVector<float>;

// The widest vector, and how many sums proceed together to hide the latency of each.
constexpr int kLanes = 16;
constexpr int kChains = 4;
constexpr int kChunk = kChains * kLanes;
// Rows of blocks that make one piece of work. Each piece repeats the pixels that two rows share.
constexpr int kBandRows = 16;

// For each row of blocks, for each of a block's values, a row of that value.
struct BlockRows {
  float* data;
  int floats;  // in a block
  int pitch;

  // An odd number of cache lines, so that a block's values do not compete for one set.
  BlockRows(float* data, const Params& params, int blocks_across)
      : data(data),
        floats(params.block_floats()),
        pitch((ceil_div(blocks_across, kLanes) | 1) * kLanes) {}

  [[nodiscard]] size_t size(int rows) const { return static_cast<size_t>(rows) * floats * pitch; }
  [[nodiscard]] float* row(int y, int value) const {
    return data + (ptrdiff_t{y} * floats + value) * pitch;
  }
};

// One thread's memory. Each array has a row for each position within a stride.
struct BlockScratch {
  BlockScratch(const Params& params, const Tables& tables, const Source& shape);

  // Three rows of pixels of each channel, which start one pixel left of the votes.
  std::vector<Array2d<float>> samples;
  Array2d<float> magnitudes, positions, shares;
  // Of `shares`: each column of a block, and that column's weight in each cell that it reaches.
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
  // The rows from `top` on that make one piece of work, written at `rows`.
  [[nodiscard]] BlockJob band(int top, float* rows) const {
    BlockJob part = *this;
    part.origin.height += top * params.stride.height;
    part.blocks.height = std::min(kBandRows, blocks.height - top);
    part.out.data = rows;
    return part;
  }
};

// Fills a row of `magnitudes` and `positions`. Rows are taken in order from a band's first.
void vote_row(const BlockJob& job, int y, bool is_first, BlockScratch& scratch);
// Normalised.
void compute_blocks(const BlockJob& job, BlockScratch& scratch);

}  // namespace cudafilters::hog::cpu
