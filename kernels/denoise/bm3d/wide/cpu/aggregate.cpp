// Aggregates global groups, straight into the frame's sums.
#include "kernels/denoise/bm3d/wide/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/wide/cpu/aggregate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/divide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::wide::cpu::HWY_NAMESPACE {

void add_blocks(const FilterJob& job, const GlobalBlock* group, int blocks,
                const GroupValues& removed, float kept, GlobalAccumulator& accumulator) {
  const int weight = group_weight(job.pass().shrinker, kept, job.layer.max_weight);
  const float scale = static_cast<float>(weight) * kNumeratorScale / job.noise.sigma();
  const std::lock_guard lock(accumulator.lock);
  for (int i = 0; i < blocks; i++) {
    std::array<int32_t, kBlockSize> terms;
    for (int j = 0; j < kBlockSize; j++)
      terms[j] = static_cast<int32_t>(rintf(removed.blocks[i][j] * scale));
    for (int y = 0; y < kBlock; y++) {
      int64_t* numerator = &accumulator.numerator.at(group[i].x, group[i].y + y);
      for (int x = 0; x < kBlock; x++) numerator[x] += terms[y * kBlock + x];
    }
    *accumulator.weight_at(group[i].x, group[i].y) += weight;
  }
}

void divide_global(const GlobalAccumulator& accumulator, float sigma, Run run, RunValues& noise) {
  bm3d::cpu::HWY_NAMESPACE::divide(accumulator, sigma, run, noise);
}

}  // namespace cudafilters::denoise::bm3d::wide::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::wide::cpu {

HWY_EXPORT(add_blocks);
HWY_EXPORT(divide_global);

void aggregate(const FilterJob& job, const GlobalBlock* group, int blocks,
               const GroupValues& removed, float kept, GlobalAccumulator& accumulator) {
  HWY_DYNAMIC_DISPATCH(add_blocks)(job, group, blocks, removed, kept, accumulator);
}

void take_noise(const GlobalAccumulator& accumulator, float sigma, Run run, RunValues& noise) {
  HWY_DYNAMIC_DISPATCH(divide_global)(accumulator, sigma, run, noise);
}

}  // namespace cudafilters::denoise::bm3d::wide::cpu
#endif
