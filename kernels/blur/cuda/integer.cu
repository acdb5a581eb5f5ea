// OpenCV's 8-bit blur on integer tensor cores, in one pass over memory.
//
// A block stages a tile and its halo in shared memory, and fills in the border there. Each warp
// then walks down a strip of the tile, 16 rows at a time, with one matrix product for each axis.
// The horizontal product leaves its 16-bit sums in the lanes where the vertical product needs them,
// so they stay in registers, split into high and low bytes. Channels stay interleaved: the
// horizontal weights are zero at the other channels' bytes.
#include "kernels/blur/cuda/stages.h"
#include "kernels/blur/cuda/tensor.h"
#include "kernels/core/cuda/launch.cuh"
#include "kernels/core/cuda/shared.cuh"
#include "kernels/core/cuda/warp.cuh"

namespace cudafilters::blur::cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kStripSquares = 4;
constexpr int kTileSquares = kWarps * kStripSquares;
constexpr int kTileBytes = kTileSquares * kSquare;
constexpr int kTileRows = 64;
static_assert(kUnit * 255 <= 0xffff, "a sum across must fit two bytes");

struct Arguments {
  Surface in, out;
  Samples written;
  int top, bottom;
  int reach;   // bytes across
  int radius;  // rows down
  Border border;
  const TensorWeights* weights;
};

// Rows are an odd number of squares apart, so that eight of them fall in different banks.
template <int kHalo, int kTall>
struct Tile {
  static constexpr int kSquares = kTileSquares + 2 * kHalo;
  static constexpr int kRows = kTileRows + (kTall - 1) * kSquare;

  uint4 input[kRows][kSquares + 1];
  uint4 output[kWarps][kSquare][kStripSquares + 1];
};

// In frame coordinates: where the tile's input begins, and which bytes and how many rows of it the
// rectangle needs.
struct Extent {
  int left, top;
  int first, end;  // bytes
  int rows;
};

template <typename Tile>
__device__ void stage_input(Tile& tile, const Arguments& a, const Extent& extent) {
  constexpr int kRowsAtOnce = kThreads / Tile::kSquares;
  const int square = threadIdx.x % Tile::kSquares;
  const int x = extent.left + square * kSquare;
  const int bytes = min(a.in.row_samples() - x, kSquare);
  if (threadIdx.x >= kRowsAtOnce * Tile::kSquares || x < 0 || bytes <= 0 ||
      x + kSquare <= extent.first || x >= extent.end) {
    return;
  }
  const int first_row = threadIdx.x / Tile::kSquares;
  const bool is_wide = bytes == kSquare && a.in.is_aligned(kSquare);
  if (is_wide && extent.top >= 0 && extent.top + extent.rows <= a.in.height) {
    const uint8_t* from = a.in.row(extent.top + first_row) + x;
#pragma unroll
    for (int i = 0; i < ceil_div(Tile::kRows, kRowsAtOnce); i++) {
      const int row = first_row + i * kRowsAtOnce;
      if (row < extent.rows) cp_async(&tile.input[row][square], from);
      from += kRowsAtOnce * a.in.stride;
    }
    return;
  }
  for (int row = first_row; row < extent.rows; row += kRowsAtOnce) {
    const int y = border_index(extent.top + row, a.in.height, a.border);
    uint4* to = &tile.input[row][square];
    if (y == kOutside) {
      *to = {};
    } else if (is_wide) {
      cp_async(to, a.in.row(y) + x);
    } else {
      *to = load_bytes(a.in.row(y) + x, bytes);
    }
  }
}

// A border sample's source is within the filter's radius of the pixel that reads it, so the source
// is already in the tile.
template <typename Tile>
__device__ void fill_border(Tile& tile, const Arguments& a, const Extent& extent) {
  const int before = max(-extent.first, 0);
  const int count = before + max(extent.end - a.in.row_samples(), 0);
  if (count == 0) return;
  const int rows_at_once = kThreads / count;
  static_assert(kThreads >= 2 * kMaxExactRadius * Surface::kMaxChannels);
  const int index = threadIdx.x % count;
  const int x = index < before ? index - before : a.in.row_samples() + index - before;
  const int source = border_sample_index(x, a.in, a.border);
  const bool is_staged = source != kOutside && source >= extent.first && source < extent.end;
  if (threadIdx.x < rows_at_once * count) {
    for (int row = threadIdx.x / count; row < extent.rows; row += rows_at_once) {
      auto* bytes = reinterpret_cast<uint8_t*>(tile.input[row]);
      bytes[x - extent.left] = is_staged ? bytes[source - extent.left] : 0;
    }
  }
  __syncthreads();
}

template <int kCount>
struct Band {
  UnsignedBytePair squares[kCount];

  __device__ Band(const TensorWeights::Matrix* matrices, int lane) {
#pragma unroll
    for (int i = 0; i < kCount; i++) {
      const uint2 words = *reinterpret_cast<const uint2*>(&matrices[i][lane]);
      squares[i] = {words.x, words.y};
    }
  }

  // sum += the weights times the bytes that operand(0) to operand(kCount - 1) give.
  template <typename Operand>
  __device__ int4 apply(const Operand& operand, int4 sum = {}) const {
#pragma unroll
    for (int i = 0; i + 1 < kCount; i += 2)
      mma_m16n8k32(squares[i], operand(i), squares[i + 1], operand(i + 1), sum);
    if (kCount % 2 != 0) mma_m16n8k16(squares[kCount - 1], operand(kCount - 1), sum);
    return sum;
  }
};

// The horizontal sums of four rows in one column, as their four high bytes and four low bytes.
struct SplitSums {
  uint32_t high, low;
};

__device__ SplitSums split(int a, int b, int c, int d) {
  const uint32_t first = __byte_perm(a, b, 0x5140);
  const uint32_t second = __byte_perm(c, d, 0x5140);
  return {__byte_perm(first, second, 0x7632), __byte_perm(first, second, 0x5410)};
}

// Packs four results into a word. Each has 16 fraction bits, so its level is its third byte.
__device__ uint32_t pack_levels(int a, int b, int c, int d) {
  return __byte_perm(__byte_perm(a, b, 0x62), __byte_perm(c, d, 0x62), 0x5410);
}

// The horizontal sums of 16 rows of a strip. Each square has two halves of eight columns.
struct StripSums {
  SplitSums halves[kStripSquares][2];
};

template <int kHalo, typename Row>
__device__ StripSums sum_across(const Band<2 * kHalo + 1>& weights, const Row* rows, int lane,
                                int first_square) {
  constexpr int kSquares = kStripSquares + 2 * kHalo;
  uint32_t upper[kSquares], lower[kSquares];
#pragma unroll
  for (int i = 0; i < kSquares; i += 2) {
    const uint4 words =
        ldmatrix_x4(&rows[lane % 8 + lane / 16 * 8][first_square + i + lane / 8 % 2]);
    upper[i] = words.x;
    upper[i + 1] = words.y;
    lower[i] = words.z;
    lower[i + 1] = words.w;
  }
  StripSums sums;
#pragma unroll
  for (int i = 0; i < kStripSquares; i++) {
    const int4 a = weights.apply([&](int k) { return upper[i + k]; });
    const int4 b = weights.apply([&](int k) { return lower[i + k]; });
    sums.halves[i][0] = split(a.x, a.y, b.x, b.y);
    sums.halves[i][1] = split(a.z, a.w, b.z, b.w);
  }
  return sums;
}

template <int kTall, typename Row>
__device__ void sum_down(const Band<kTall>& weights, const StripSums* sums, int lane, Row* out) {
  constexpr int kHalf = kUnit * kUnit / 2;
#pragma unroll
  for (int i = 0; i < kStripSquares; i++) {
    int4 total[2];
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const int4 high = weights.apply([&](int k) { return sums[k].halves[i][half].high; });
      total[half] = weights.apply([&](int k) { return sums[k].halves[i][half].low; },
                                  {high.x * kUnit + kHalf, high.y * kUnit + kHalf,
                                   high.z * kUnit + kHalf, high.w * kUnit + kHalf});
    }
    const auto [left, right] = total;
    reinterpret_cast<uint32_t*>(&out[lane / 4][i])[lane % 4] =
        pack_levels(left.x, left.y, right.x, right.y);
    reinterpret_cast<uint32_t*>(&out[lane / 4 + 8][i])[lane % 4] =
        pack_levels(left.z, left.w, right.z, right.w);
  }
}

// Stores one lane's part of a strip, which is 16 bytes in every few rows.
class StripWriter {
 public:
  __device__ StripWriter(const Arguments& a, int left, int top, int lane)
      : square_(lane % kStripSquares),
        row_(lane / kStripSquares),
        rows_left_(a.bottom - top - row_) {
    const int x = left + square_ * kSquare;
    to_ = a.out.row(top + row_) + x;
    first_ = max(a.written.first - x, 0);
    end_ = min(a.written.end - x, kSquare);
    is_wide_ = end_ - first_ == kSquare && a.out.is_aligned(kSquare);
  }

  template <typename Row>
  __device__ void store_next(const Row* rows, ptrdiff_t stride) {
    constexpr int kRowsAtOnce = kWarpSize / kStripSquares;
#pragma unroll
    for (int i = 0; i < kSquare; i += kRowsAtOnce) {
      const uint4& bytes = rows[row_ + i][square_];
      if (is_wide_ && rows_left_ > 0) *reinterpret_cast<uint4*>(to_) = bytes;
      if (!is_wide_ && rows_left_ > 0) {
#pragma unroll 1
        for (int k = first_; k < end_; k++) to_[k] = reinterpret_cast<const uint8_t*>(&bytes)[k];
      }
      to_ += kRowsAtOnce * stride;
      rows_left_ -= kRowsAtOnce;
    }
  }

 private:
  int square_, row_, rows_left_;
  int first_, end_;
  bool is_wide_;
  uint8_t* to_;
};

// Unrolling saves moves but costs registers, so fewer blocks run at once. A grey 4K frame would
// then take two waves of blocks instead of one.
HOST_DEVICE constexpr bool is_unrolled(int halo, int tall) { return halo > 1 || tall == 2; }

template <int kHalo, int kTall>
__global__ void __launch_bounds__(kThreads, is_unrolled(kHalo, kTall) ? 3 : 4)
    blur_tile(const __grid_constant__ Arguments a) {
  __shared__ Tile<kHalo, kTall> tile;
  const int left = a.written.first / kSquare * kSquare + blockIdx.x * kTileBytes;
  const int top = a.top + blockIdx.y * kTileRows;
  const int rows = min(a.bottom - top, kTileRows);
  const Extent extent{left - kHalo * kSquare, top - a.radius, max(left, a.written.first) - a.reach,
                      min(left + kTileBytes, a.written.end) + a.reach, rows + 2 * a.radius};
  const int warp = threadIdx.x / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;

  await_previous_kernel();
  stage_input(tile, a, extent);
  const Band<2 * kHalo + 1> across(a.weights->across.data(), lane);
  const Band<kTall> down(a.weights->down.data(), lane);
  cp_async_wait_all();
  __syncthreads();
  fill_border(tile, a, extent);

  const int strip_left = left + warp * kStripSquares * kSquare;
  if (strip_left >= a.written.end) return;
  // Parts of the tile may be uninitialised. They are either multiplied by zero weights, or give
  // results that are not stored.
  const auto sums_at = [&](int row) {
    return sum_across<kHalo>(across, &tile.input[row], lane, warp * kStripSquares);
  };
  StripSums sums[kTall];
#pragma unroll
  for (int i = 1; i < kTall; i++) sums[i] = sums_at((i - 1) * kSquare);
  StripWriter writer(a, strip_left, top, lane);
#pragma unroll(is_unrolled(kHalo, kTall) ? kTileRows / kSquare : 1)
  for (int row = 0; row < kTileRows; row += kSquare) {
    if (row >= rows) break;
#pragma unroll
    for (int i = 1; i < kTall; i++) sums[i - 1] = sums[i];
    sums[kTall - 1] = sums_at(row + (kTall - 1) * kSquare);
    sum_down(down, sums, lane, tile.output[warp]);
    __syncwarp();
    writer.store_next(tile.output[warp], a.out.stride);
    __syncwarp();
  }
}

}  // namespace

void filter_integer(const Queue& queue, const Job& job, const TensorWeights* weights) {
  static constexpr void (*kKernels[kMaxHalo][kMaxTall - 1])(Arguments) = {
      {blur_tile<1, 2>, blur_tile<1, 3>},
      {blur_tile<2, 2>, blur_tile<2, 3>},
      {blur_tile<3, 2>, blur_tile<3, 3>},
      {blur_tile<4, 2>, blur_tile<4, 3>}};
  const int across = job.filter.x.radius();
  const int down = job.filter.y.radius();
  const Samples written = job.written();
  const dim3 grid(ceil_div(written.first % kSquare + written.size(), kTileBytes),
                  ceil_div(job.rect.height(), kTileRows));
  launch(queue, kKernels[halo_squares(across, job.in.channels) - 1][tall_squares(down) - 2], grid,
         kThreads, 0,
         Arguments{job.in, job.out, written, job.rect.top, job.rect.bottom,
                   across * job.in.channels, down, job.border(), weights});
}

}  // namespace cudafilters::blur::cuda
