// Blocks of any geometry, in three kernels. A thread casts each pixel's vote. A thread block then
// sums a row of cells: first down each column of pixels, and then across. Last, eight lanes
// normalise each block. No two threads ever add to one sum.
#include "kernels/core/cuda/launch.cuh"
#include "kernels/core/team.h"
#include "kernels/hog/cuda/stages.h"
#include "kernels/hog/votes.h"

namespace cudafilters::hog::cuda {
namespace {

constexpr int kWarps = 8;

constexpr int kVoteRows = 8;

// The gradients of kVoteRows pixels from (x, top) down, as strongest_gradient() gives them.
template <typename Real, bool kIsDeep>
__device__ std::array<Gradient<Real>, kVoteRows> column_of_gradients(Source source, int x, int top,
                                                                     bool gamma) {
  if (!kIsDeep) source.sample = {};
  const int left = mirrored(x - 1, source.size.width);
  const int right = mirrored(x + 1, source.size.width);
  std::array<Gradient<Real>, kVoteRows> strongest{};
#pragma unroll
  for (int channel = 0; channel < Source::kMaxChannels; channel++) {
    if (channel >= source.channels) break;
    Real lefts[kVoteRows], centres[kVoteRows + 2], rights[kVoteRows];
#pragma unroll
    for (int i = 0; i < kVoteRows + 2; i++) {
      const int y = mirrored(top + i - 1, source.size.height);
      centres[i] = source.at(x, y, channel);
      if (i == 0 || i > kVoteRows) continue;
      lefts[i - 1] = source.at(left, y, channel);
      rights[i - 1] = source.at(right, y, channel);
    }
    const auto take_roots = [](auto& levels) {
#pragma unroll
      for (Real& level : levels) level = ieee_sqrt(level);
    };
    if (gamma) {
      take_roots(lefts);
      take_roots(centres);
      take_roots(rights);
    }
#pragma unroll
    for (int i = 0; i < kVoteRows; i++) {
      const Gradient<Real> own{rights[i] - lefts[i], centres[i + 2] - centres[i]};
      if (channel == 0 || own.squared_magnitude() > strongest[i].squared_magnitude())
        strongest[i] = own;
    }
  }
  return strongest;
}

template <Variant kVariant, typename Real, bool kIsDeep>
__global__ __launch_bounds__(kWarps* kWarpSize) void cast_votes(
    const __grid_constant__ Batch batch) {
  __shared__ Real edges[kMaxBins];
  const Params& params = batch.params;
  const Source source = batch.source(blockIdx.z);
  const int thread = threadIdx.y * kWarpSize + threadIdx.x;
  const int x = blockIdx.x * kWarpSize + threadIdx.x;
  const int top = (blockIdx.y * kWarps + threadIdx.y) * kVoteRows;
  await_previous_kernel();
  static_assert(kMaxBins <= kWarps * kWarpSize);
  if (thread < params.bins) edges[thread] = batch.tables->edges[thread];
  const int bins_from_first_half = batch.tables->bins_from_first_half;
  __syncthreads();
  if (x >= source.size.width || top >= source.size.height) return;

  const auto gradients = column_of_gradients<Real, kIsDeep>(source, x, top, params.gamma);
  const float scale = gradient_scale(source, params);
  Vote* votes = batch.votes + batch.pictures[blockIdx.z].first_pixel + top * source.size.width + x;
#pragma unroll
  for (int i = 0; i < kVoteRows; i++) {
    Vote vote{sqrtf(gradients[i].squared_magnitude()) * scale};
    if constexpr (kVariant == Variant::kSkimage) {
      vote.position = nearest_bin(gradients[i], params, edges, bins_from_first_half);
    } else {
      vote.position = bin_position(gradients[i], params.bins, params.is_signed);
    }
    if (top + i < source.size.height) votes[i * source.size.width] = vote;
  }
}

auto votes_kernel_for(const Batch& batch) {
  if (batch.params.variant == Variant::kOpenCv) {
    return batch.first.sample.bytes() > 1 ? cast_votes<Variant::kOpenCv, float, true>
                                          : cast_votes<Variant::kOpenCv, float, false>;
  }
  if (!needs_double(batch.first, batch.params)) return cast_votes<Variant::kSkimage, float, false>;
  return batch.first.sample.bytes() > 1 ? cast_votes<Variant::kSkimage, double, true>
                                        : cast_votes<Variant::kSkimage, double, false>;
}

// The columns of pixels that a thread block sums. They hold the widest cell with its overlap.
constexpr int kSpan = 2 * kMaxCellSide;
// More bins than this are summed in several rounds, which keeps to 48 KB of shared memory.
constexpr int kBinsAtOnce = 45;
// The padding puts a column's bins in different banks.
constexpr int kHistogramPitch = kSpan + 1;

// The cells along one axis that have sums of their own. Where blocks share their cells, that is one
// for each position. Otherwise it is all of a block's, because each weights the pixels differently.
struct CellAxis {
  int blocks, block_cells;
  bool is_shared;

  HOST_DEVICE CellAxis(const Params& params, Size counts, int Size::*side)
      : blocks(counts.*side),
        block_cells(params.block.*side),
        is_shared(params.variant == Variant::kSkimage && params.stride.*side == params.cell.*side) {
  }

  [[nodiscard]] HOST_DEVICE int positions() const { return blocks + copies() - 1; }
  [[nodiscard]] HOST_DEVICE int cells_per_position() const { return is_shared ? 1 : block_cells; }
  // How many blocks a sum may belong to.
  [[nodiscard]] HOST_DEVICE int copies() const { return is_shared ? block_cells : 1; }
};

// A thread block takes the cells that start in this many columns, so that they end in its span.
HOST_DEVICE int span_step(const Params& params) {
  return kSpan + 1 - params.cell.width * (params.variant == Variant::kOpenCv ? 2 : 1);
}

// A range of bins, with a histogram for each column of the span. Votes for other bins go to one
// more row, which saves a branch. That row is neither cleared nor used.
struct Histograms {
  float* sums;
  int first_bin, bins;

  [[nodiscard]] __device__ float& at(int bin, int column) const {
    return sums[bin * kHistogramPitch + column];
  }
  __device__ void add(int bin, float vote) const {
    at(min<unsigned>(bin - first_bin, bins), threadIdx.x) += vote;
  }
};

// `votes` points at this thread's column, in the top row of the block.
template <Variant kVariant>
__device__ void sum_down(const Batch& batch, const Vote* votes, int width, int cell,
                         const Histograms& histograms) {
  const AxisWeights& down = batch.tables->down;
  const int bins = batch.params.bins;
  const int end = down.end(cell);
  constexpr int kAtOnce = 4;
  for (int top = down.first(cell); top < end; top += kAtOnce) {
    Vote own[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; i++) {
      const int y = min(top + i, end - 1);
      own[i] = votes[y * width];
      const float weight = down.at(cell, y);
      own[i].magnitude *= top + i < end ? weight : 0;
    }
#pragma unroll
    for (const Vote& vote : own) {
      const int lower = min(static_cast<int>(vote.position), bins - 1);
      if constexpr (kVariant == Variant::kSkimage) {
        histograms.add(lower, vote.magnitude);
      } else {
        const float upper_vote = vote.magnitude * (vote.position - lower);
        histograms.add(lower, vote.magnitude - upper_vote);
        histograms.add(lower + 1 < bins ? lower + 1 : 0, upper_vote);
      }
    }
  }
}

template <Variant kVariant>
__global__ __launch_bounds__(kSpan) void sum_cells(const __grid_constant__ Batch batch) {
  extern __shared__ float sums[];
  const Params& params = batch.params;
  const Batch::Picture& picture = batch.pictures[blockIdx.z];
  const Size blocks = batch.blocks(blockIdx.z);
  const CellAxis columns(params, blocks, &Size::width);
  const CellAxis rows(params, blocks, &Size::height);
  const int row = blockIdx.x / rows.cells_per_position();
  const int cell_y = blockIdx.x % rows.cells_per_position();
  const int left = blockIdx.y * span_step(params);
  const int x = batch.origin.width + left + threadIdx.x;
  const Layout layout = batch.layout(blocks);
  const AxisWeights& across = batch.tables->across;
  await_previous_kernel();
  if (blocks.width == 0 || blocks.height == 0 || row >= rows.positions() ||
      left >= picture.size.width)
    return;

  // The first position, from this pixel on, of a block's cell.
  const auto first_from = [&](int cell_x, int pixel) {
    return min(ceil_div(max(pixel - across.first(cell_x), 0), params.stride.width),
               columns.positions());
  };
  const int right = left + span_step(params);
  // Very wide cells make the step so small that most spans have none.
  bool has_cells = span_step(params) >= kSpan / 2;
  for (int cell_x = 0; !has_cells && cell_x < columns.cells_per_position(); cell_x++)
    has_cells = first_from(cell_x, left) < first_from(cell_x, right);
  if (!has_cells) return;

  float* floats = batch.floats + picture.first_float;
  // Only scikit-image's blocks share cells, and they list them row by row.
  const auto store_copies = [&](int column, int first_value, float sum) {
#pragma unroll 1
    for (int up = max(row + 1 - blocks.height, 0); up < min(rows.copies(), row + 1); up++) {
#pragma unroll 1
      for (int back = max(column + 1 - blocks.width, 0); back < min(columns.copies(), column + 1);
           back++) {
        const int value = first_value + (up * params.block.width + back) * params.bins;
        floats[layout.offset(column - back, row - up, value)] = sum;
      }
    }
  };
  for (int first_bin = 0; first_bin < params.bins; first_bin += kBinsAtOnce) {
    const Histograms histograms{sums, first_bin, min(params.bins - first_bin, kBinsAtOnce)};
    if (first_bin > 0) __syncthreads();
#pragma unroll 3
    for (int bin = 0; bin < histograms.bins; bin++) histograms.at(bin, threadIdx.x) = 0;
    if (x < picture.size.width) {
      const int top = batch.origin.height + row * params.stride.height;
      sum_down<kVariant>(batch, batch.votes + picture.first_pixel + top * picture.size.width + x,
                         picture.size.width, cell_y, histograms);
    }
    __syncthreads();

    // A thread keeps one bin, and takes every so many cells.
    const int cells_at_once = kSpan / histograms.bins;
    const int own_cell = threadIdx.x / histograms.bins;
    const int bin = threadIdx.x % histograms.bins;
    for (int cell_x = 0; own_cell < cells_at_once && cell_x < columns.cells_per_position();
         cell_x++) {
      const int begin = across.first(cell_x);
      const int end = across.end(cell_x);
      const int end_column = first_from(cell_x, right);
      for (int column = first_from(cell_x, left) + own_cell; column < end_column;
           column += cells_at_once) {
        const float* own = &histograms.at(bin, column * params.stride.width - left);
        float sum = 0;
#pragma unroll 4
        for (int pixel = begin; pixel < end; pixel++) sum += across.at(cell_x, pixel) * own[pixel];
        const int value = cell_offset(params, cell_x, cell_y) + first_bin + bin;
        if (kVariant == Variant::kOpenCv) {
          floats[layout.offset(column, row, value)] = sum;
        } else {
          store_copies(column, value, sum);
        }
      }
    }
  }
}

constexpr int kLanesPerBlock = 8;
constexpr int kBlocksAtOnce = kWarps * kWarpSize / kLanesPerBlock;

__global__ void normalise_blocks(const __grid_constant__ Batch batch) {
  using Lanes = Team<kLanesPerBlock>;
  const Params& params = batch.params;
  const Size blocks = batch.blocks(blockIdx.z);
  const int column =
      blockIdx.x * kBlocksAtOnce + (threadIdx.y * kWarpSize + threadIdx.x) / kLanesPerBlock;
  const int row = blockIdx.y;
  await_previous_kernel();
  if (column >= blocks.width || row >= blocks.height) return;

  const Layout layout = batch.layout(blocks);
  float* first = batch.floats + batch.pictures[blockIdx.z].first_float +
                 layout.offset(column, row, Lanes::rank());
  // The values of the usual blocks all fit in registers. Any more stay in memory.
  constexpr int kHeld = 12;
  const int count = ceil_div(params.block_floats() - Lanes::rank(), kLanesPerBlock);
  const int step = layout.offset(0, 0, kLanesPerBlock);
  float held[kHeld];
#pragma unroll
  for (int i = 0; i < kHeld; i++) held[i] = i < count ? first[i * step] : 0;
  const auto for_own_values = [&](const auto& work) {
#pragma unroll
    for (float& value : held) work(value);
#pragma unroll 4
    for (int i = kHeld; i < count; i++) work(first[i * step]);
  };
  const Normaliser normaliser(params);
  for (int round = 0; round < normaliser.rounds(); round++) {
    float sum = 0;
    for_own_values([&](float value) { sum += normaliser.term(value); });
    const float scale = normaliser.scale(round, Lanes::sum(sum));
    for_own_values([&](float& value) { value = normaliser.finish(round, value * scale); });
  }
#pragma unroll
  for (int i = 0; i < kHeld; i++) {
    if (i < count) first[i * step] = held[i];
  }
}

}  // namespace

void compute_general_blocks(const Queue& queue, const Batch& batch) {
  const dim3 threads(kWarpSize, kWarps);
  const Size size = batch.pictures[0].size;
  const Size blocks = batch.blocks(0);
  const Params& params = batch.params;
  launch(
      queue, votes_kernel_for(batch),
      dim3(ceil_div(size.width, kWarpSize), ceil_div(size.height, kWarps * kVoteRows), batch.count),
      threads, 0, batch);
  const CellAxis rows(params, blocks, &Size::height);
  launch(queue,
         params.variant == Variant::kOpenCv ? sum_cells<Variant::kOpenCv>
                                            : sum_cells<Variant::kSkimage>,
         dim3(rows.positions() * rows.cells_per_position(), ceil_div(size.width, span_step(params)),
              batch.count),
         kSpan, (min(params.bins, kBinsAtOnce) + 1) * kHistogramPitch * sizeof(float), batch);
  launch(queue, normalise_blocks,
         dim3(ceil_div(blocks.width, kBlocksAtOnce), blocks.height, batch.count), threads, 0,
         batch);
}

}  // namespace cudafilters::hog::cuda
