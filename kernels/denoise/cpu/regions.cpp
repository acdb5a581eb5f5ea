#include "kernels/denoise/cpu/regions.h"

#include <cfloat>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/cpu/regions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::cpu::HWY_NAMESPACE {

using namespace denoise::HWY_NAMESPACE;

HWY_FLATTEN void logarithms(std::span<const float> factors, std::span<PerRegion> features) {
  for (size_t i = 0; i < features.size(); i++) {
    const float factor = factors[i];
    if (factor == 0) continue;
    for (float& value : features[i].of) value = inline_log(max(value, FLT_MIN)) * factor;
  }
}

void layer(std::span<const PerRegion> inputs, const float* weights, const float* biases,
           float floor, std::span<PerRegion> units) {
  // Eight sums hide the latency of a multiply-add, and fit the registers of any CPU.
  constexpr int kUnits = 4;
  constexpr int kVectors = 2;
  for (size_t unit = 0; unit < units.size(); unit += kUnits) {
    for (int lane = 0; lane < RegionBatch::kSize; lane += kVectors * kLanes) {
      Vector sums[kUnits * kVectors];
      const auto first_lane = [&](int i) { return lane + i % kVectors * kLanes; };
      for (int i = 0; i < kUnits * kVectors; i++) sums[i] = splat(biases[unit + i / kVectors]);
      const float* row = weights + unit;
      for (const PerRegion& input : inputs) {
        for (int i = 0; i < kUnits * kVectors; i++)
          sums[i] = plus(sums[i], load(input.of[first_lane(i)]), row[i / kVectors]);
        row += units.size();
      }
      for (int i = 0; i < kUnits * kVectors; i++)
        store(hn::Max(sums[i], splat(floor)), units[unit + i / kVectors].of[first_lane(i)]);
    }
  }
}

}  // namespace cudafilters::denoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::cpu {

HWY_EXPORT(logarithms);
HWY_EXPORT(layer);

void take_logarithms(std::span<const float> factors, std::span<PerRegion> features) {
  HWY_DYNAMIC_DISPATCH(logarithms)(factors, features);
}

void apply_layer(std::span<const PerRegion> inputs, const float* weights, const float* biases,
                 float floor, std::span<PerRegion> units) {
  HWY_DYNAMIC_DISPATCH(layer)(inputs, weights, biases, floor, units);
}

}  // namespace cudafilters::denoise::cpu
#endif
