// Filters a tile of near groups.
//
// Rows are transformed once for the whole tile, and transformed back once after aggregation. What
// is left for each group runs down columns and across blocks, so a lane is a horizontal frequency
// throughout and nothing is shuffled.
#include <algorithm>

#include "kernels/denoise/bm3d/cpu/shrinker.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/filter_near.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::host::HWY_NAMESPACE {

struct Area {
  int x, y, width, height;
};

void transform_rows(const Array2d<float>& plane, const Area& area, const Transform& transform,
                    Array2d<float>& spectra) {
  const Transposed transposed(transform.forward);
  for (int x = 0; x <= area.width - kBlock; x++) {
    float* column = spectra[x];
    multiply(plane[area.y] + area.x + x, plane.width(), area.height, transposed.values,
             [&](size_t y, size_t i, auto values)
                 HWY_ATTR { hn::StoreU(values, RowFloats(), column + y * kBlock + i); });
  }
}

// Leaves `removed` zero.
void transform_rows_back(const Area& area, const Transform& transform, TileScratch& scratch) {
  const Transposed transposed(transform.tapered_inverse);
  const size_t pitch = scratch.sums.width();
  for (int x = 0; x <= area.width - kBlock; x++) {
    float* sums = scratch.sums[0] + x;
    multiply(scratch.removed[x], kBlock, area.height, transposed.values,
             [&](size_t y, size_t i, auto values) HWY_ATTR {
               float* sum = sums + y * pitch + i;
               hn::StoreU(hn::Add(hn::LoadU(RowFloats(), sum), values), RowFloats(), sum);
             });
    std::fill_n(scratch.removed[x], area.height * kBlock, 0.0F);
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

// The group's window starts at (window_x, window_y) of the tile.
void filter_near_group(const FilterJob& job, const GroupSteps& steps, const Offset* group,
                       int window_x, int window_y, float level, TileScratch& scratch) {
  const auto block_in = [&](Array2d<float>& spectra, int block) {
    const Offset offset = group[block];
    return spectra[window_x + offset.x] + static_cast<ptrdiff_t>(window_y + offset.y) * kBlock;
  };
  const auto transform_columns = [&](Array2d<float>& spectra, GroupValues& spectrum) HWY_ATTR {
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

  const int weight =
      group_weight(job.pass.shrinker, steps.shrink(noisy, pilot, level), job.layer.max_weight);
  const auto factor = hn::Set(Floats(), static_cast<float>(weight));
  for (int block = 0, end = job.returned(); block < end; block++) {
    float* removed = block_in(scratch.removed, block);
    steps.inverse(noisy.blocks[block], [&](size_t at, auto values) HWY_ATTR {
      hn::StoreU(hn::MulAdd(values, factor, hn::LoadU(Floats(), removed + at)), Floats(),
                 removed + at);
    });
    scratch.weights[window_y + group[block].y][window_x + group[block].x] += weight;
  }
}

// In integers, so that the order in which threads get here does not matter.
void add_to_frame(const FilterJob& job, const Area& area, TileScratch& scratch) {
  const float scale = kSumScale / job.channel.sigma;
  const int width = area.width;
  auto& frame = std::get<FrameSums<NarrowSums>>(job.channel.sums);
  const std::lock_guard lock(job.channel_lock);
  for (int y = 0; y < area.height; y++) {
    int32_t* sums = frame.noise[area.y + y] + area.x;
    auto* weights = frame.weights_at(area.x, area.y + y);
    const float* tile_sums = scratch.sums[y];
    const auto* tile_weights = scratch.weights[y];
    for (int x = 0; x < width; x++) sums[x] += static_cast<int32_t>(rintf(tile_sums[x] * scale));
    for (int x = 0; x < width; x++) weights[x] += tile_weights[x];
  }
}

void filter_near(const FilterJob& job, TileScratch& scratch) {
  const LayerWork& layer = job.layer;
  const Transform& transform = job.pass.transform;
  const int left = layer.x.window(job.cell_x);
  const int top = layer.y.window(job.cell_y);
  const Area area{left, top, std::min(layer.x.extent(kTileCells), layer.x.size - left),
                  std::min(layer.y.extent(kTileCells), layer.y.size - top)};
  transform_rows(job.channel.noisy, area, transform, scratch.noisy);
  if (job.has_pilot()) transform_rows(job.channel.basic, area, transform, scratch.pilot);
  scratch.sums.clear();
  scratch.weights.clear();

  const GroupSteps steps{ColumnProduct(transform.forward), ColumnProduct(transform.tapered_inverse),
                         GroupShrinker(job)};
  const int end_x = std::min(job.cell_x + kTileCells, layer.x.cells);
  const int end_y = std::min(job.cell_y + kTileCells, layer.first_row + layer.rows);
  for (int cell_y = job.cell_y; cell_y < end_y; cell_y++) {
    for (int cell_x = job.cell_x; cell_x < end_x; cell_x++) {
      const int first = layer.first_group(cell_x, cell_y);
      for (int group = first; group < first + kCellBlocks; group++) {
        if (!layer.has_reference(group)) continue;
        const Offset* blocks = layer.near_groups[group];
        const int x = layer.x.window(cell_x);
        const int y = layer.y.window(cell_y);
        filter_near_group(job, steps, blocks, x - left, y - top,
                          job.channel.varying.level_at(x + blocks->x, y + blocks->y), scratch);
      }
    }
  }
  transform_rows_back(area, transform, scratch);
  add_to_frame(job, area, scratch);
}

}  // namespace cudafilters::denoise::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::host {

HWY_EXPORT(filter_near);

void filter_tile(const FilterJob& job, TileScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(filter_near)(job, scratch);
}

}  // namespace cudafilters::denoise::host
#endif
