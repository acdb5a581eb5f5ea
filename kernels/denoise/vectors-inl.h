// The CPU's widest vectors of floats, and the DCT of eight of them. Highway includes this once for
// each instruction set.
#if defined(KERNELS_DENOISE_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELS_DENOISE_VECTORS_INL_H
#undef KERNELS_DENOISE_VECTORS_INL_H
#else
#define KERNELS_DENOISE_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/denoise/dct.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = hn::MaxLanes(Floats());

HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector load(const float& first) { return hn::LoadU(Floats(), &first); }
HWY_INLINE void store(Vector values, float& first) { hn::StoreU(values, Floats(), &first); }

// Returns a + b * factor.
HWY_INLINE Vector plus(Vector a, Vector b, float factor) { return hn::MulAdd(b, splat(factor), a); }
HWY_INLINE Vector minus(Vector a, Vector b, float factor) {
  return hn::NegMulAdd(b, splat(factor), a);
}

HWY_INLINE void butterfly(Vector a, Vector b, Vector& sum, Vector& difference) {
  sum = a + b;
  difference = a - b;
}

using Line = Vector[kBlock];

// Each rotation is divided by its cosine, which makes it two multiply-adds.
struct FastDct {
  // These are tan(pi i / 16).
  static constexpr float kTan1 = 0.19891237F;
  static constexpr float kTan2 = 0.41421356F;
  static constexpr float kTan3 = 0.66817864F;

  // Both directions are orthonormal if each frequency is multiplied by this.
  static constexpr float scale(int frequency) {
    return cosine(min(frequency, kBlock - frequency), 0);
  }

  HWY_INLINE static void forward(Line& x) {
    Vector even[4];
    Vector odd[4];
    for (int i = 0; i < 4; i++) butterfly(x[i], x[kBlock - 1 - i], even[i], odd[i]);
    butterfly(even[0], even[3], even[0], even[3]);
    butterfly(even[1], even[2], even[1], even[2]);
    butterfly(even[0], even[1], x[0], x[4]);
    x[2] = plus(even[3], even[2], kTan2);
    x[6] = hn::MulSub(even[3], splat(kTan2), even[2]);

    butterfly(odd[1], odd[2], odd[1], odd[2]);
    const Vector u[] = {plus(odd[0], odd[1], kInvSqrt2), minus(odd[0], odd[1], kInvSqrt2),
                        minus(odd[3], odd[2], kInvSqrt2), plus(odd[3], odd[2], kInvSqrt2)};
    x[1] = plus(u[0], u[3], kTan1);
    x[7] = hn::MulSub(u[0], splat(kTan1), u[3]);
    x[3] = minus(u[1], u[2], kTan3);
    x[5] = plus(u[2], u[1], kTan3);
  }

  HWY_INLINE static void inverse(Line& x) {
    Vector even[4];
    butterfly(x[0], x[4], even[0], even[1]);
    butterfly(even[0], plus(x[2], x[6], kTan2), even[0], even[3]);
    butterfly(even[1], hn::MulSub(x[2], splat(kTan2), x[6]), even[1], even[2]);

    Vector odd[4];
    butterfly(plus(x[1], x[7], kTan1), plus(x[3], x[5], kTan3), odd[0], odd[1]);
    butterfly(hn::MulSub(x[1], splat(kTan1), x[7]), minus(x[5], x[3], kTan3), odd[3], odd[2]);
    butterfly(odd[1], odd[2], odd[1], odd[2]);
    butterfly(even[0], odd[0], x[0], x[7]);
    butterfly(even[3], odd[3], x[3], x[4]);
    for (int i = 1; i < 3; i++) {
      x[i] = plus(even[i], odd[i], kInvSqrt2);
      x[kBlock - 1 - i] = minus(even[i], odd[i], kInvSqrt2);
    }
  }
};

}  // namespace cudafilters::denoise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
