// Filters a cell of far groups, straight from the frame and back into its sums.
#include "kernels/denoise/bm3d/cpu/shrinker.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/filter_far.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::host::HWY_NAMESPACE {

// into = left * right, for one block.
HWY_INLINE void multiply_block(const float* left, size_t left_stride, const float* right,
                               float* into) {
  multiply(left, left_stride, kBlock, right, [&](size_t y, size_t x, auto values) HWY_ATTR {
    hn::StoreU(values, RowFloats(), into + y * kBlock + x);
  });
}

void filter_far(const FilterJob& job) {
  const Transform& transform = job.pass.transform;
  const Transposed forward(transform.forward);
  const Transposed inverse(transform.tapered_inverse);
  const GroupShrinker shrink(job);
  const int first = job.layer.first_group(job.cell_x, job.cell_y);
  for (int index = first; index < first + kCellBlocks; index++) {
    if (!job.layer.has_reference(index)) continue;
    const FarBlock* group = job.layer.far_groups[index];
    float halfway[kBlockSize];
    const auto transform_blocks = [&](const Array2d<float>& plane, GroupValues& into) HWY_ATTR {
      for (int i = 0; i < job.plan.group_size; i++) {
        multiply_block(plane[group[i].y] + group[i].x, plane.width(), forward.values, halfway);
        multiply_block(transform.forward[0], kBlock, halfway, into.blocks[i]);
      }
    };
    GroupValues noisy;
    GroupValues pilot;
    transform_blocks(job.channel.noisy, noisy);
    if (job.has_pilot()) transform_blocks(job.channel.basic, pilot);
    const float kept = shrink(noisy, pilot, job.channel.varying.level_at(group->x, group->y));
    for (int i = 0; i < job.returned(); i++) {
      multiply_block(transform.tapered_inverse[0], kBlock, noisy.blocks[i], halfway);
      multiply_block(halfway, kBlock, inverse.values, noisy.blocks[i]);
    }
    add_far_group(job, group, job.returned(), noisy, kept);
  }
}

void add_far(const FilterJob& job, const FarBlock* group, int blocks, const GroupValues& removed,
             float kept) {
  const int weight = group_weight(job.pass.shrinker, kept, job.layer.max_weight);
  const float scale = static_cast<float>(weight) * kSumScale / job.channel.sigma;
  auto& frame = std::get<FrameSums<WideSums>>(job.channel.sums);
  const std::lock_guard lock(job.channel_lock);
  for (int i = 0; i < blocks; i++) {
    std::array<int32_t, kBlockSize> terms;
    for (int j = 0; j < kBlockSize; j++) {
      terms[j] = static_cast<int32_t>(rintf(removed.blocks[i][j] * scale));
    }
    for (int y = 0; y < kBlock; y++) {
      int64_t* sums = frame.noise[group[i].y + y] + group[i].x;
      for (int x = 0; x < kBlock; x++) sums[x] += terms[y * kBlock + x];
    }
    *frame.weights_at(group[i].x, group[i].y) += weight;
  }
}

}  // namespace cudafilters::denoise::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::host {

HWY_EXPORT(filter_far);
HWY_EXPORT(add_far);

void filter_far_cell(const FilterJob& job) { HWY_DYNAMIC_DISPATCH(filter_far)(job); }

void add_far_group(const FilterJob& job, const FarBlock* group, int blocks,
                   const GroupValues& removed, float kept) {
  HWY_DYNAMIC_DISPATCH(add_far)(job, group, blocks, removed, kept);
}

}  // namespace cudafilters::denoise::host
#endif
