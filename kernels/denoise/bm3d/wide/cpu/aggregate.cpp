// Aggregates global groups, straight into the frame's sums.
#include "kernels/denoise/bm3d/wide/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/wide/cpu/aggregate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/divide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::wide::cpu::HWY_NAMESPACE {

void add_block(const FilterJob& job, GlobalBlock block, const float* removed, int pitch, int weight,
               GlobalAccumulator& accumulator) {
  const float scale = kNumeratorScale / job.noise.sigma();
  for (int y = 0; y < kBlock; y++, removed += pitch) {
    int64_t* numerator = &accumulator.numerator.at(block.x, block.y + y);
#pragma GCC unroll 1  // GCC would otherwise unroll the loop in place of vectorising it.
    for (int x = 0; x < kBlock; x++)
      numerator[x] += static_cast<int32_t>(rintf(removed[x] * scale));
  }
  *accumulator.weight_at(block.x, block.y) += weight;
}

void divide_global(const GlobalAccumulator& accumulator, float sigma, Run run, RunValues& noise) {
  bm3d::cpu::HWY_NAMESPACE::divide(accumulator, sigma, run, noise);
}

}  // namespace cudafilters::denoise::bm3d::wide::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::wide::cpu {

HWY_EXPORT(add_block);
HWY_EXPORT(divide_global);

void aggregate(const FilterJob& job, GlobalBlock block, const float* removed, int pitch, int weight,
               GlobalAccumulator& accumulator) {
  HWY_DYNAMIC_DISPATCH(add_block)(job, block, removed, pitch, weight, accumulator);
}

void take_noise(const GlobalAccumulator& accumulator, float sigma, Run run, RunValues& noise) {
  HWY_DYNAMIC_DISPATCH(divide_global)(accumulator, sigma, run, noise);
}

}  // namespace cudafilters::denoise::bm3d::wide::cpu
#endif
