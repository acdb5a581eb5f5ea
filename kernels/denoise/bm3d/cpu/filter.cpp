// Filters the groups of one tile.
//
// Rows are transformed once for the whole tile, and transformed back once after aggregation. What
// is left for each group runs down columns and across blocks, so a lane is a horizontal frequency
// throughout and nothing is shuffled.
#include <algorithm>

#include "kernels/denoise/bm3d/cpu/shrinker.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

struct Area {
  int x, y, width, height;
};

void transform_rows(const Table<float>& plane, const Area& area, const Transform& transform,
                    const Table<float>& spectra) {
  const Transposed transposed(transform.forward);
  for (int x = 0; x <= area.width - kBlock; x++) {
    float* column = spectra.row(x);
    multiply(&plane.at(area.x + x, area.y), plane.width, area.height, transposed.values,
             [&](size_t y, size_t i, auto values)
                 HWY_ATTR { hn::StoreU(values, RowFloats(), column + y * kBlock + i); });
  }
}

// Adds to the tile's numerator, and leaves `removed` zero.
void transform_rows_back(const Area& area, const Transform& transform, const TileScratch& scratch) {
  const Transposed transposed(transform.windowed_inverse);
  const size_t pitch = scratch.numerator.width;
  for (int x = 0; x <= area.width - kBlock; x++) {
    float* sums = scratch.numerator.data + x;
    multiply(scratch.removed.row(x), kBlock, area.height, transposed.values,
             [&](size_t y, size_t i, auto values) HWY_ATTR {
               float* sum = sums + y * pitch + i;
               hn::StoreU(hn::Add(hn::LoadU(RowFloats(), sum), values), RowFloats(), sum);
             });
    std::fill_n(scratch.removed.row(x), area.height * kBlock, 0.0F);
  }
}

using Floats = hn::CappedTag<float, size_t{2} * kBlock>;

// A matrix times a packed block, two rows at a time where a vector holds them.
class ColumnProduct {
 public:
  explicit ColumnProduct(const Matrix& matrix) {
    for (int i = 0; i < kBlock; i++) {
      for (int at = 0; at < kBlockSize; at++) factors_[i][at] = matrix[at / kBlock][i];
    }
  }

  // Calls use(index, values) for the vectors of the result.
  template <typename Use>
  HWY_INLINE void operator()(const float* block, const Use& use) const {
    const Floats floats;
    for (size_t x = 0; x < kBlock; x += hn::Lanes(floats)) {
      hn::Vec<Floats> rows[kBlock];
      for (size_t i = 0; i < kBlock; i++) rows[i] = load_row(floats, block + i * kBlock + x);
      for (size_t at = x; at < kBlockSize; at += std::max<size_t>(hn::Lanes(floats), kBlock)) {
        auto sum = hn::Mul(hn::Load(floats, factors_[0] + at), rows[0]);
        for (int i = 1; i < kBlock; i++)
          sum = hn::MulAdd(hn::Load(floats, factors_[i] + at), rows[i], sum);
        use(at, sum);
      }
    }
  }

 private:
  template <typename Tag>
  HWY_INLINE static hn::Vec<Tag> load_row(Tag floats, const float* row) {
    if constexpr (hn::MaxLanes(Tag()) > kBlock) {
      const auto half = hn::LoadU(hn::Half<Tag>(), row);
      return Combine(floats, half, half);
    } else {
      return hn::LoadU(floats, row);
    }
  }

  alignas(64) float factors_[kBlock][kBlockSize];
};

// What all the groups of a tile use.
struct GroupSteps {
  ColumnProduct forward, inverse;
  GroupShrinker shrink;
};

// The group's search window starts at (window_x, window_y) of the tile.
void filter_group(const FilterJob& job, const GroupSteps& steps, const Offset* group, int window_x,
                  int window_y, float relative_sigma, const TileScratch& scratch) {
  const auto block_in = [&](const Table<float>& spectra, int block) {
    const Offset offset = group[block];
    return &spectra.at((window_y + offset.y) * kBlock, window_x + offset.x);
  };
  const auto transform_columns = [&](const Table<float>& spectra, GroupValues& spectrum) HWY_ATTR {
    for (int block = 0; block < job.plan.group_size; block++) {
      steps.forward(block_in(spectra, block), [&](size_t at, auto values) HWY_ATTR {
        hn::Store(values, Floats(), spectrum.blocks[block] + at);
      });
    }
  };
  GroupValues noisy;
  GroupValues pilot;
  transform_columns(scratch.noisy, noisy);
  if (job.has_pilot()) transform_columns(scratch.pilot, pilot);

  const int weight = group_weight(job.pass().shrinker, steps.shrink(noisy, pilot, relative_sigma),
                                  job.layer.max_weight);
  const auto factor = hn::Set(Floats(), static_cast<float>(weight));
  for (int block = 0, end = job.aggregated(); block < end; block++) {
    float* removed = block_in(scratch.removed, block);
    steps.inverse(noisy.blocks[block], [&](size_t at, auto values) HWY_ATTR {
      hn::StoreU(hn::MulAdd(values, factor, hn::LoadU(Floats(), removed + at)), Floats(),
                 removed + at);
    });
    scratch.weights.at(window_x + group[block].x, window_y + group[block].y) += weight;
  }
}

// The frame's sums are integers, so the order in which threads get here does not matter.
void add_to_frame(const FilterJob& job, const Area& area, const TileScratch& scratch,
                  Accumulator<TiledPrecision>& frame) {
  const float scale = kNumeratorScale / job.noise.sigma();
  const int width = area.width;
  const std::lock_guard lock(frame.lock);
  for (int y = 0; y < area.height; y++) {
    int32_t* sums = &frame.numerator.at(area.x, area.y + y);
    auto* weights = frame.weight_at(area.x, area.y + y);
    const float* tile_sums = scratch.numerator.row(y);
    const auto* tile_weights = scratch.weights.row(y);
    for (int x = 0; x < width; x++) sums[x] += static_cast<int32_t>(rintf(tile_sums[x] * scale));
    for (int x = 0; x < width; x++) weights[x] += tile_weights[x];
  }
}

void filter_groups(const FilterJob& job, const Table<Offset>& groups, const TileScratch& scratch,
                   Accumulator<TiledPrecision>& accumulator) {
  const Layer& layer = job.layer;
  const Transform& transform = job.pass().transform;
  const int left = layer.x.window_start(job.cell_x);
  const int top = layer.y.window_start(job.cell_y);
  const Area area{left, top, std::min(layer.x.extent(kTileCells), layer.x.size - left),
                  std::min(layer.y.extent(kTileCells), layer.y.size - top)};
  transform_rows(job.noisy, area, transform, scratch.noisy);
  if (job.has_pilot()) transform_rows(job.pilot, area, transform, scratch.pilot);
  std::fill_n(scratch.numerator.data, scratch.numerator.size(), 0.0F);
  std::fill_n(scratch.weights.data, scratch.weights.size(), 0);

  const GroupSteps steps{ColumnProduct(transform.forward),
                         ColumnProduct(transform.windowed_inverse), GroupShrinker(job)};
  const int end_x = std::min(job.cell_x + kTileCells, layer.x.cells);
  const int end_y = std::min(job.cell_y + kTileCells, layer.first_row + layer.rows);
  for (int cell_y = job.cell_y; cell_y < end_y; cell_y++) {
    for (int cell_x = job.cell_x; cell_x < end_x; cell_x++) {
      const int first = layer.first_group(cell_x, cell_y);
      for (int group = first; group < first + kCellBlocks; group++) {
        if (!layer.has_reference(group)) continue;
        const Offset* blocks = groups.row(group);
        const int x = layer.x.window_start(cell_x);
        const int y = layer.y.window_start(cell_y);
        filter_group(job, steps, blocks, x - left, y - top,
                     job.noise.relative_sigma(x + blocks->x, y + blocks->y), scratch);
      }
    }
  }
  transform_rows_back(area, transform, scratch);
  add_to_frame(job, area, scratch, accumulator);
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::cpu {

HWY_EXPORT(filter_groups);

void filter_tile(const FilterJob& job, const Table<Offset>& groups, const TileScratch& scratch,
                 Accumulator<TiledPrecision>& accumulator) {
  HWY_DYNAMIC_DISPATCH(filter_groups)(job, groups, scratch, accumulator);
}

}  // namespace cudafilters::denoise::bm3d::cpu
#endif
