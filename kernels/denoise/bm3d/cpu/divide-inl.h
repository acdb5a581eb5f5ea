// The division that ends aggregation. Highway includes this once for each instruction set.
#if defined(KERNELS_DENOISE_BM3D_CPU_DIVIDE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELS_DENOISE_BM3D_CPU_DIVIDE_INL_H
#undef KERNELS_DENOISE_BM3D_CPU_DIVIDE_INL_H
#else
#define KERNELS_DENOISE_BM3D_CPU_DIVIDE_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/core/cpu/prefetch.h"
#include "kernels/denoise/bm3d/cpu/stages.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

// Spreads the corner weights by the Kaiser window, and divides the numerator by them. It leaves the
// numerator zero.
template <typename Precision>
void divide(const Accumulator<Precision>& accumulator, float sigma, Run run, RunValues& noise) {
  // The window is symmetric, so this convolution need not reverse it, and can pair its rows.
  constexpr tuning::KaiserWindow kKaiser{};
  std::array<float, Run::kMaxLength + kBlock - 1> columns;
  const auto* corners = &accumulator.weights.at(run.x, run.y);
  const ptrdiff_t pitch = accumulator.weights.width;
  auto* numerator = &accumulator.numerator.at(run.x, run.y);
  prefetch(numerator + 2 * accumulator.numerator.width, run.length);
  prefetch(corners + (kBlock + 1) * pitch, run.length);
  for (int x = 0; x < run.length + kBlock - 1; x++) {
    float sum = 0;
    for (int i = 0; i < kBlock / 2; i++) {
      sum += kKaiser.at[i] *
             static_cast<float>(corners[i * pitch + x] + corners[(kBlock - 1 - i) * pitch + x]);
    }
    columns[x] = sum;
  }
  for (int x = 0; x < run.length; x++) {
    float denominator = 0;
    for (int i = 0; i < kBlock; i++) denominator += kKaiser.at[i] * columns[x + i];
    noise[x] = normalised(static_cast<float>(numerator[x]), denominator, sigma);
    numerator[x] = 0;
  }
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
