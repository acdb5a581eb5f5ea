// Blocks of 2x2 cells of 8x8 pixels with 9 bins, from bytes to normalised floats in one kernel.
//
// A thread walks down one column of pixels with that column's histograms in registers. Registers
// cannot be indexed by bin, so it keeps suffix sums over the bins, and takes their differences at
// the end. After every two rows of blocks, the threads store their histograms in shared memory.
// Four lanes, one for each cell, then sum a block's columns and normalise it by shuffles.
#include "kernels/core/cuda/launch.cuh"
#include "kernels/core/cuda/warp.cuh"
#include "kernels/hog/cuda/stages.h"
#include "kernels/hog/votes.h"

namespace cudafilters::hog::cuda {
namespace {

constexpr int kCell = 8;
constexpr int kBins = 9;
constexpr int kCells = 4;
constexpr int kQuads = kCells * kBins / 4;
constexpr int kOverlap = kCell / 2;
constexpr int kReach = kCell + kOverlap;  // the pixels that give interpolated votes to a cell

constexpr int kThreads = 128;
constexpr int kTileCells = kThreads / kCell;
constexpr int kTileBlocks = kTileCells - 1;
constexpr int kRowsAtOnce = kThreads / (kTileCells * kCells);
constexpr int kWarpBlocks = kWarpSize / kCells;
// The padding puts a block's upper and lower cells in opposite halves of the shared memory banks.
constexpr int kPitch = kThreads + 16;
static_assert(kBins * kPitch % 32 == 16);

struct Arguments {
  Batch batch;
  int tile_rows;
  float edges[kBins];
  // The weights of the first and the second cell along each axis, for the pixels that count in it.
  float across[2][kReach], down[2][kReach];
};

struct Shared {
  alignas(16) float columns[kRowsAtOnce][2][kBins][kPitch];
  float4 blocks[kThreads / kWarpSize][kWarpBlocks * kQuads];
  float roots[256];
};

// A histogram as suffix sums: suffix[k] is what the votes give to bins k and up. suffix[kBins] is
// the part that wraps round to bin 0.
struct SuffixSums {
  float suffix[kBins + 1] = {};

  __device__ void store(float (*columns)[kPitch]) const {
#pragma unroll
    for (int bin = 0; bin < kBins; bin++)
      columns[bin][threadIdx.x] =
          suffix[bin] - suffix[bin + 1] + (bin == 0 ? suffix[kBins] : -0.0F);
  }
};

// Computes the gradients down a column of pixels, one cell at a time.
template <int kChannels, bool kGamma>
class Column {
 public:
  __device__ Column(const Source& source, int x, int y, const float* roots)
      : source_(source), y_(y), roots_(roots) {
    centre_ = x * source.step;
    left_ = mirrored(x - 1, source.size.width) * source.step;
    right_ = mirrored(x + 1, source.size.width) * source.step;
#pragma unroll
    for (int channel = 0; channel < kChannels; channel++) {
      above_[channel] = at(source.row(mirrored(y - 1, source.size.height), channel), centre_);
      here_[channel] = at(source.row(y, channel), centre_);
    }
  }

  __device__ void next(Gradient<float> (&gradients)[kCell]) {
#pragma unroll
    for (int channel = 0; channel < kChannels; channel++) {
      const ptrdiff_t stride = source_.strides[channel];
      const ptrdiff_t last_step = y_ + kCell < source_.size.height ? stride : -stride;
      const uint8_t* row = source_.row(y_, channel);
#pragma unroll
      for (int i = 0; i < kCell; i++) {
        const float across = at(row, right_) - at(row, left_);
        row += i + 1 < kCell ? stride : last_step;
        const float below = at(row, centre_);
        const Gradient<float> own{across, below - above_[channel]};
        if (channel == 0 || own.squared_magnitude() > gradients[i].squared_magnitude())
          gradients[i] = own;
        above_[channel] = here_[channel];
        here_[channel] = below;
      }
    }
    y_ += kCell;
  }

 private:
  __device__ float at(const uint8_t* row, unsigned offset) const {
    const uint32_t level = __ldg(row + offset);
    // These bits are the float 2^23 + level, with no conversion. The 2^23 cancels in a gradient.
    return kGamma ? roots_[level] : __uint_as_float(level | 0x4b000000);
  }

  const Source& source_;
  int y_;
  const float* roots_;
  unsigned left_, centre_, right_;
  float above_[kChannels], here_[kChannels];
};

// One column's histograms in the upper and lower cells of a row of blocks. Blocks overlap, so each
// row of cells ends one row of blocks and begins the next.
struct BlockRow {
  SuffixSums cells[2];
};

__device__ void add_nearest_bin_votes(const Arguments& a, const Gradient<float> (&gradients)[kCell],
                                      BlockRow& ending, BlockRow& beginning) {
  SuffixSums sums;
#pragma unroll
  for (const Gradient<float>& gradient : gradients) {
    const float magnitude = sqrtf(gradient.x * gradient.x + gradient.y * gradient.y);
    const float key = slope_key(gradient);
#pragma unroll
    for (int bin = 0; bin < kBins; bin++) {
      if (bin == 0 || key >= a.edges[bin]) sums.suffix[bin] += magnitude;
    }
  }
  ending.cells[1] = beginning.cells[0] = sums;
}

__device__ void add_interpolated_votes(const Arguments& a,
                                       const Gradient<float> (&gradients)[kCell], BlockRow& ending,
                                       BlockRow& beginning) {
#pragma unroll
  for (int y = 0; y < kCell; y++) {
    const float magnitude =
        sqrtf(gradients[y].x * gradients[y].x + gradients[y].y * gradients[y].y);
    const float position = bin_position(gradients[y], kBins, false);
    const auto add = [&](SuffixSums& sums, float weight) {
      const float vote = magnitude * weight;
      sums.suffix[0] += vote;
#pragma unroll
      for (int bin = 0; bin < kBins; bin++)
        sums.suffix[bin + 1] += vote * __saturatef(position - bin);
    };
    add(beginning.cells[0], a.down[0][y]);
    add(ending.cells[1], a.down[1][kOverlap + y]);
    if (y < kOverlap) {
      add(ending.cells[0], a.down[0][kCell + y]);
    } else {
      add(beginning.cells[1], a.down[1][y - kOverlap]);
    }
  }
}

template <Variant kVariant>
__device__ void sum_across(const Arguments& a, const float (*columns)[kPitch], int block,
                           int cell_x, float (&values)[kBins]) {
  constexpr bool kIsInterpolated = kVariant == Variant::kOpenCv;
  const int first = block * kCell + cell_x * (kIsInterpolated ? kOverlap : kCell);
#pragma unroll
  for (int x = 0; x < (kIsInterpolated ? kReach : kCell); x += 4) {
    const auto weight = [&](int i) {
      return !kIsInterpolated ? 1.0F / (kCell * kCell)
             : cell_x == 0    ? a.across[0][x + i]
                              : a.across[1][x + i];
    };
#pragma unroll
    for (int bin = 0; bin < kBins; bin++) {
      const float4 four = *reinterpret_cast<const float4*>(&columns[bin][first + x]);
      values[bin] = values[bin] + four.x * weight(0) + four.y * weight(1) + four.z * weight(2) +
                    four.w * weight(3);
    }
  }
}

__device__ void normalise(const Normaliser& normaliser, float (&values)[kBins]) {
  for (int round = 0; round < normaliser.rounds(); round++) {
    float sum = 0;
#pragma unroll
    for (const float value : values) sum += normaliser.term(value);
    sum += __shfl_xor_sync(kAllLanes, sum, 1);
    sum += __shfl_xor_sync(kAllLanes, sum, 2);
    const float scale = normaliser.scale(round, sum);
#pragma unroll
    for (float& value : values) value = normaliser.finish(round, value * scale);
  }
}

// Sums, normalises and stores the blocks whose columns are in shared memory, in rows `top` up to
// `bottom`.
template <Variant kVariant>
__device__ void finish_blocks(const Arguments& a, Shared& shared, Size blocks, int top,
                              int bottom) {
  const int warp = threadIdx.x / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  const int row = warp * kWarpBlocks / kTileCells;
  const int first_block = warp * kWarpBlocks % kTileCells;
  if (top + row >= bottom) return;

  // Four lanes take each block, in the order in which the descriptor lists its cells.
  constexpr int kBitOfX = kVariant == Variant::kSkimage ? 0 : 1;
  float values[kBins] = {};
  sum_across<kVariant>(a, shared.columns[row][lane >> (1 - kBitOfX) & 1],
                       first_block + lane / kCells, lane >> kBitOfX & 1, values);
  Params params = a.batch.params;
  params.variant = kVariant;
  normalise(Normaliser(params), values);
#pragma unroll
  for (int bin = 0; bin < kBins; bin++)
    reinterpret_cast<float*>(shared.blocks[warp])[lane * kBins + bin] = values[bin];
  __syncwarp();

  const Layout layout = a.batch.layout(blocks);
  const int left = blockIdx.x * kTileBlocks + first_block;
  const int count = min(min(kTileBlocks - first_block, kWarpBlocks), blocks.width - left);
  float* out =
      a.batch.floats + a.batch.pictures[blockIdx.z].first_float + layout.offset(left, top + row);
#pragma unroll
  for (int i = 0; i < kWarpBlocks * kQuads; i += kWarpSize) {
    // Neighbouring lanes write neighbouring addresses, in either layout.
    const int block = a.batch.is_frame ? (i + lane) / kQuads : lane % kWarpBlocks;
    const int quad = a.batch.is_frame ? (i + lane) % kQuads : (i + lane) / kWarpBlocks;
    if (block < count && quad < kQuads) {
      *reinterpret_cast<float4*>(out + block * layout.across + quad * layout.quad) =
          shared.blocks[warp][block * kQuads + quad];
    }
  }
}

template <Variant kVariant, int kChannels, bool kGamma>
__global__ void __launch_bounds__(kThreads, kChannels == 1 ? 5 : 4)
    standard_blocks(const __grid_constant__ Arguments a) {
  __shared__ Shared shared;
  const Source source = a.batch.source(blockIdx.z);
  const Size origin = a.batch.origin;
  const Size blocks{(source.size.width - origin.width) / kCell - 1,
                    (source.size.height - origin.height) / kCell - 1};
  const int top = blockIdx.y * a.tile_rows;
  const int rows = min(blocks.height - top, a.tile_rows);
  for (int i = threadIdx.x; kGamma && i < 256; i += kThreads) shared.roots[i] = ieee_sqrt<float>(i);

  await_previous_kernel();
  if (rows <= 0 || static_cast<int>(blockIdx.x) * kTileBlocks >= blocks.width) return;
  const int x = min<int>(origin.width + blockIdx.x * kTileBlocks * kCell + threadIdx.x,
                         source.size.width - 1);
  const int y = origin.height + top * kCell;
  if (kGamma) __syncthreads();

  Column<kChannels, kGamma> column(source, x, y, shared.roots);
  BlockRow ending;
  for (int row = -1; row < rows; row++) {
    Gradient<float> gradients[kCell];
    column.next(gradients);
    BlockRow beginning;
    (kVariant == Variant::kSkimage ? add_nearest_bin_votes : add_interpolated_votes)(
        a, gradients, ending, beginning);
    if (row >= 0) {
      const int slot = row % kRowsAtOnce;
      if (slot == 0 && row > 0) __syncthreads();
      ending.cells[0].store(shared.columns[slot][0]);
      ending.cells[1].store(shared.columns[slot][1]);
      if (slot == kRowsAtOnce - 1 || row == rows - 1) {
        __syncthreads();
        finish_blocks<kVariant>(a, shared, blocks, top + row - slot, top + rows);
      }
    }
    ending = beginning;
  }
}

template <Variant kVariant, bool kGamma>
auto kernel_for(int channels) {
  return channels == 1 ? standard_blocks<kVariant, 1, kGamma>
                       : standard_blocks<kVariant, Source::kMaxChannels, kGamma>;
}

// Taller tiles repeat fewer pixels, and shorter ones fill the GPU with a small frame.
int tile_rows(const Batch& batch, Size blocks) {
  constexpr int kManyBlocks = 100'000;
  if (!batch.is_frame || blocks.width * blocks.height > kManyBlocks) return 6 * kRowsAtOnce;
  return blocks.width * blocks.height > kManyBlocks / 8 ? 2 * kRowsAtOnce : kRowsAtOnce;
}

}  // namespace

bool is_standard(const Params& params, const Source& source) {
  constexpr Size kSquare{kCell, kCell};
  return params.cell == kSquare && params.stride == kSquare && params.block == Size{2, 2} &&
         params.bins == kBins && !params.is_signed && source.sample.bits == 8 &&
         !needs_double(source, params);
}

void compute_standard_blocks(const Queue& queue, const Batch& batch, const Tables& on_host) {
  const Size blocks = batch.blocks(0);
  Arguments a{batch, tile_rows(batch, blocks)};
  for (int bin = 0; bin < kBins; bin++) a.edges[bin] = static_cast<float>(on_host.edges[bin]);
  for (int cell = 0; cell < 2; cell++) {
    for (int i = 0; i < kReach; i++) {
      a.across[cell][i] = on_host.across.at(cell, cell * kOverlap + i);
      a.down[cell][i] = on_host.down.at(cell, cell * kOverlap + i);
    }
  }
  const int channels = batch.first.channels;
  const auto kernel = batch.params.variant == Variant::kSkimage
                          ? kernel_for<Variant::kSkimage, false>(channels)
                      : batch.params.gamma ? kernel_for<Variant::kOpenCv, true>(channels)
                                           : kernel_for<Variant::kOpenCv, false>(channels);
  launch(
      queue, kernel,
      dim3(ceil_div(blocks.width, kTileBlocks), ceil_div(blocks.height, a.tile_rows), batch.count),
      kThreads, 0, a);
}

}  // namespace cudafilters::hog::cuda
