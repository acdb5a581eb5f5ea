// Products with a block's transform. Highway includes this once for each instruction set.
#if defined(KERNELS_DENOISE_BM3D_CPU_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELS_DENOISE_BM3D_CPU_PRODUCT_INL_H
#undef KERNELS_DENOISE_BM3D_CPU_PRODUCT_INL_H
#else
#define KERNELS_DENOISE_BM3D_CPU_PRODUCT_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/denoise/bm3d/grid.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Matrix = float[kBlock][kBlock];
using RowFloats = hn::CappedTag<float, kBlock>;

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

struct Transposed {
  explicit Transposed(const Matrix& matrix) {
    for (int i = 0; i < kBlockSize; i++) values[i] = matrix[i % kBlock][i / kBlock];
  }

  float values[kBlockSize];
};

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
