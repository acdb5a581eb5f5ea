// Collaborative filtering and aggregation for one tile, for both passes.
//
// Rows are transformed once for the whole tile, and transformed back once after aggregation. What
// is left for each group runs down columns and across blocks, so a lane is a horizontal frequency
// throughout and nothing is shuffled.
#include <algorithm>

#include "kernels/bm3d/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bm3d/cpu/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::bm3d::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Matrix = float[kBlock][kBlock];
using RowFloats = hn::CappedTag<float, kBlock>;
using Floats = hn::CappedTag<float, 16>;
constexpr int kBlockSize = kBlock * kBlock;

struct alignas(64) Spectrum {
  float blocks[kGroup][kBlockSize];
};

struct Area {
  int x, y, width, height;
};

// Calls use(row, column, values) for the vectors of left * right, where `right` is kBlock packed
// rows.
template <typename Use>
HWY_INLINE void multiply(const float* left, size_t left_stride, int rows, const float* right,
                         const Use& use) {
  const RowFloats floats;
  for (size_t x = 0; x < kBlock; x += hn::Lanes(floats)) {
    hn::Vec<RowFloats> right_rows[kBlock];
    for (size_t i = 0; i < kBlock; i++) right_rows[i] = hn::LoadU(floats, right + i * kBlock + x);
    for (int row = 0; row < rows; row++) {
      const float* factors = left + row * left_stride;
      auto sum = hn::Mul(hn::Set(floats, factors[0]), right_rows[0]);
      for (int i = 1; i < kBlock; i++)
        sum = hn::MulAdd(hn::Set(floats, factors[i]), right_rows[i], sum);
      use(static_cast<size_t>(row), x, sum);
    }
  }
}

HWY_INLINE void transpose(const Matrix& matrix, Matrix& transposed) {
  for (int i = 0; i < kBlockSize; i++)
    transposed[i % kBlock][i / kBlock] = matrix[i / kBlock][i % kBlock];
}

void transform_rows(const Array2d<float>& plane, const Area& area, const Transform& transform,
                    Array2d<float>& spectra) {
  Matrix transposed;
  transpose(transform.forward, transposed);
  for (int x = 0; x <= area.width - kBlock; x++) {
    float* column = spectra[x];
    multiply(plane[area.y] + area.x + x, plane.width(), area.height, transposed[0],
             [&](size_t y, size_t i, auto values)
                 HWY_ATTR { hn::StoreU(values, RowFloats(), column + y * kBlock + i); });
  }
}

// Leaves `removed` zero.
void transform_rows_back(const Area& area, const Transform& transform, TileScratch& scratch) {
  Matrix transposed;
  transpose(transform.tapered_inverse, transposed);
  const size_t pitch = scratch.sums.width();
  for (int x = 0; x <= area.width - kBlock; x++) {
    float* sums = scratch.sums[0] + x;
    multiply(scratch.removed[x], kBlock, area.height, transposed[0],
             [&](size_t y, size_t i, auto values) HWY_ATTR {
               float* sum = sums + y * pitch + i;
               hn::StoreU(hn::Add(hn::LoadU(RowFloats(), sum), values), RowFloats(), sum);
             });
    std::fill_n(scratch.removed[x], area.height * kBlock, 0.0F);
  }
}

using Across = hn::Vec<Floats>[kGroup];

template <int kDistance>
HWY_INLINE void haar_level(Across& values) {
  const auto scale = hn::Set(Floats(), kInvSqrt2);
  for (int i = 0; i < kGroup; i += 2 * kDistance) {
    const auto first = hn::Mul(values[i], scale);
    values[i] = hn::MulAdd(values[i + kDistance], scale, first);
    values[i + kDistance] = hn::NegMulAdd(values[i + kDistance], scale, first);
  }
}

HWY_INLINE void load_and_haar(const Spectrum& spectrum, size_t at, Across& values) {
  for (int i = 0; i < kGroup; i++) values[i] = hn::Load(Floats(), spectrum.blocks[i] + at);
  haar_level<1>(values);
  haar_level<2>(values);
  haar_level<4>(values);
  haar_level<8>(values);
}

template <Pass kPass>
HWY_INLINE void undo_haar_and_store(Across& values, Spectrum& spectrum, size_t at) {
  haar_level<8>(values);
  haar_level<4>(values);
  haar_level<2>(values);
  haar_level<1>(values);
  for (int i = 0; i < returned_blocks(kPass); i++)
    hn::Store(values[i], Floats(), spectrum.blocks[i] + at);
}

// Leaves the removed noise in `noisy` and returns the sum of the squared gains.
template <Pass kPass>
float shrink(Spectrum& noisy, const Spectrum& pilot, float sigma) {
  const Floats floats;
  const auto one = hn::Set(floats, 1);
  const auto level =
      hn::Set(floats, kPass == Pass::kWiener ? wiener_variance(sigma) : hard_threshold(sigma));
  auto kept = hn::Zero(floats);
  for (size_t at = 0; at < kBlockSize; at += hn::Lanes(floats)) {
    Across values;
    Across gains;
    if constexpr (kPass == Pass::kWiener) {
      load_and_haar(pilot, at, gains);
    }
    load_and_haar(noisy, at, values);
    for (int i = 0; i < shrunk_slots(kPass); i++) {
      if constexpr (kPass == Pass::kWiener) {
        gains[i] = hn::Div(hn::Mul(gains[i], gains[i]), hn::MulAdd(gains[i], gains[i], level));
      } else {
        gains[i] = hn::IfThenElseZero(hn::Gt(hn::Abs(values[i]), level), one);
      }
      // The group's mean is never shrunk.
      if (i == 0) gains[0] = hn::IfThenElse(hn::FirstN(floats, at == 0 ? 1 : 0), one, gains[0]);
      values[i] = hn::NegMulAdd(values[i], gains[i], values[i]);
      kept = hn::MulAdd(gains[i], gains[i], kept);
    }
    undo_haar_and_store<kPass>(values, noisy, at);
  }
  return hn::GetLane(hn::SumOfLanes(floats, kept));
}

// The group's window starts at (window_x, window_y) of the tile.
void filter_group(const TileJob& job, const Group& group, int window_x, int window_y,
                  TileScratch& scratch) {
  const auto block_in = [&](Array2d<float>& spectra, int block) {
    const Offset offset = group.blocks[block];
    return spectra[window_x + offset.x] + static_cast<ptrdiff_t>(window_y + offset.y) * kBlock;
  };
  const auto transform_columns = [&](Array2d<float>& spectra, Spectrum& spectrum) HWY_ATTR {
    for (int block = 0; block < kGroup; block++) {
      multiply(job.transform.forward[0], kBlock, kBlock, block_in(spectra, block),
               [&](size_t y, size_t x, auto values) HWY_ATTR {
                 hn::Store(values, RowFloats(), spectrum.blocks[block] + y * kBlock + x);
               });
    }
  };
  Spectrum noisy;
  Spectrum pilot;
  transform_columns(scratch.noisy, noisy);
  if (job.pass == Pass::kWiener) transform_columns(scratch.pilot, pilot);
  const float kept = job.pass == Pass::kWiener
                         ? shrink<Pass::kWiener>(noisy, pilot, job.channel.sigma)
                         : shrink<Pass::kThreshold>(noisy, noisy, job.channel.sigma);

  const int weight = group_weight(job.pass, kept);
  const auto factor = hn::Set(RowFloats(), static_cast<float>(weight));
  for (int block = 0; block < returned_blocks(job.pass); block++) {
    float* removed = block_in(scratch.removed, block);
    multiply(job.transform.tapered_inverse[0], kBlock, kBlock, noisy.blocks[block],
             [&](size_t y, size_t x, auto values) HWY_ATTR {
               float* sum = removed + y * kBlock + x;
               hn::StoreU(hn::MulAdd(values, factor, hn::LoadU(RowFloats(), sum)), RowFloats(),
                          sum);
             });
    scratch.weights[window_y + group.blocks[block].y][window_x + group.blocks[block].x] += weight;
  }
}

// In integers, so that the order in which threads get here does not matter.
void add_to_frame(const TileJob& job, const Area& area, TileScratch& scratch) {
  const float scale = kSumScale / job.channel.sigma;
  const int width = area.width;
  const std::lock_guard lock(job.channel_lock);
  for (int y = 0; y < area.height; y++) {
    NoiseSum* sums = job.channel.sums[area.y + y] + area.x;
    CornerWeight* weights = job.channel.weights[area.y + y + kBlock - 1] + area.x + kBlock - 1;
    const float* tile_sums = scratch.sums[y];
    const CornerWeight* tile_weights = scratch.weights[y];
    for (int x = 0; x < width; x++) sums[x] += static_cast<NoiseSum>(rintf(tile_sums[x] * scale));
    for (int x = 0; x < width; x++) weights[x] += tile_weights[x];
  }
}

void filter(const TileJob& job, TileScratch& scratch) {
  const LayerWork& layer = job.layer;
  const int left = layer.x.window(job.first_cell_x);
  const int top = layer.y.window(job.first_cell_y);
  const Area area{left, top, std::min(scratch.side, layer.x.size - left),
                  std::min(scratch.side, layer.y.size - top)};
  transform_rows(job.channel.noisy, area, job.transform, scratch.noisy);
  if (job.pass == Pass::kWiener)
    transform_rows(job.channel.basic, area, job.transform, scratch.pilot);
  scratch.sums.clear();
  scratch.weights.clear();

  const int end_x = std::min(job.first_cell_x + kTileCells, layer.x.cells);
  const int end_y = std::min(job.first_cell_y + kTileCells, layer.y.cells);
  for (int cell_y = job.first_cell_y; cell_y < end_y; cell_y++) {
    for (int cell_x = job.first_cell_x; cell_x < end_x; cell_x++) {
      for (int i = 0; i < kCellBlocks; i++) {
        if (cell_x * kCellSide + i % kCellSide >= layer.x.references ||
            cell_y * kCellSide + i / kCellSide >= layer.y.references) {
          continue;
        }
        filter_group(job, layer.groups[cell_y * layer.x.cells + cell_x][i],
                     layer.x.window(cell_x) - left, layer.y.window(cell_y) - top, scratch);
      }
    }
  }
  transform_rows_back(area, job.transform, scratch);
  add_to_frame(job, area, scratch);
}

}  // namespace cudafilters::bm3d::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::bm3d::host {

HWY_EXPORT(filter);

void filter_tile(const TileJob& job, TileScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(filter)(job, scratch);
}

}  // namespace cudafilters::bm3d::host
#endif
