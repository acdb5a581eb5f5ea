// Filters a cell of global groups, whose blocks are read from the frame itself.
#include "kernels/denoise/bm3d/cpu/shrinker.h"
#include "kernels/denoise/bm3d/wide/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/wide/cpu/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::wide::cpu::HWY_NAMESPACE {

using namespace bm3d::cpu::HWY_NAMESPACE;

// into = left * right, for one block.
HWY_INLINE void multiply_block(const float* left, size_t left_stride, const float* right,
                               float* into) {
  multiply(left, left_stride, kBlock, right, [&](size_t y, size_t x, auto values) HWY_ATTR {
    hn::StoreU(values, RowFloats(), into + y * kBlock + x);
  });
}

void filter_groups(const FilterJob& job, const Groups& groups, GlobalAccumulator& accumulator) {
  const Transform& transform = job.pass().transform;
  const Transposed forward(transform.forward);
  const Transposed inverse(transform.windowed_inverse);
  const bm3d::cpu::GroupShrinker shrink(job);
  const int first = job.layer.first_group(job.cell_x, job.cell_y);
  for (int index = first; index < first + kCellBlocks; index++) {
    if (!job.layer.has_reference(index)) continue;
    const GlobalBlock* group = groups.row(index);
    float halfway[kBlockSize];
    const auto transform_blocks = [&](const Table<float>& plane, GroupValues& into) HWY_ATTR {
      for (int i = 0; i < job.plan.group_size; i++) {
        multiply_block(&plane.at(group[i].x, group[i].y), plane.width, forward.values, halfway);
        multiply_block(transform.forward[0], kBlock, halfway, into.blocks[i]);
      }
    };
    GroupValues noisy;
    GroupValues pilot;
    transform_blocks(job.noisy, noisy);
    if (job.has_pilot()) transform_blocks(job.pilot, pilot);
    const float kept = shrink(noisy, pilot, job.noise.relative_sigma(group->x, group->y));
    for (int i = 0; i < job.aggregated(); i++) {
      multiply_block(transform.windowed_inverse[0], kBlock, noisy.blocks[i], halfway);
      multiply_block(halfway, kBlock, inverse.values, noisy.blocks[i]);
    }
    aggregate(job, group, job.aggregated(), noisy, kept, accumulator);
  }
}

}  // namespace cudafilters::denoise::bm3d::wide::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::wide::cpu {

HWY_EXPORT(filter_groups);

void filter_cell(const FilterJob& job, const Groups& groups, GlobalAccumulator& accumulator) {
  HWY_DYNAMIC_DISPATCH(filter_groups)(job, groups, accumulator);
}

}  // namespace cudafilters::denoise::bm3d::wide::cpu
#endif
