// Dot products of rows of blocks, one in each lane. Highway includes this once for each instruction
// set.
#if defined(KERNELS_DENOISE_BM3D_CPU_DOT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELS_DENOISE_BM3D_CPU_DOT_INL_H
#undef KERNELS_DENOISE_BM3D_CPU_DOT_INL_H
#else
#define KERNELS_DENOISE_BM3D_CPU_DOT_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/denoise/planes.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::CappedTag<int32_t, 16>;
using IntVector = hn::Vec<Ints>;

// A lane packs as many samples as one instruction can multiply.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
using Sample = int8_t;
#else
using Sample = int16_t;
#endif
constexpr int kWordSamples = sizeof(int32_t) / sizeof(Sample);
constexpr int kRowWords = kBlock / kWordSamples;
using PackedRow = IntVector[kRowWords];

constexpr bool kMayHaveVnni = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

// Returns sum + a . b, where the samples of `a` are from 0 to 127, and those of `b` from -64 to 63.
// Highway 1.0 has no products of bytes.
template <bool kHasVnni>
HWY_INLINE IntVector add_dot(IntVector sum, const PackedRow& a, const PackedRow& b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (kHasVnni) {
    // The intrinsic would need Highway's AVX3_DL target, which 1.0 compiles for the wrong VNNI.
    for (int i = 0; i < kRowWords; i++)
      asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a[i].raw), "v"(b[i].raw));
    return sum;
  }
  const __m512i quads = _mm512_add_epi16(_mm512_maddubs_epi16(a[0].raw, b[0].raw),
                                         _mm512_maddubs_epi16(a[1].raw, b[1].raw));
  return sum + IntVector{_mm512_madd_epi16(quads, _mm512_set1_epi16(1))};
#elif HWY_TARGET == HWY_AVX2
  const __m256i quads = _mm256_add_epi16(_mm256_maddubs_epi16(a[0].raw, b[0].raw),
                                         _mm256_maddubs_epi16(a[1].raw, b[1].raw));
  return sum + IntVector{_mm256_madd_epi16(quads, _mm256_set1_epi16(1))};
#elif HWY_TARGET == HWY_SCALAR
  const auto low = [](IntVector pair) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pair)); };
  for (int i = 0; i < kRowWords; i++)
    sum += low(a[i]) * low(b[i]) + hn::ShiftRight<16>(a[i]) * hn::ShiftRight<16>(b[i]);
  return sum;
#else
  const hn::Repartition<Sample, Ints> halves;
  IntVector first = hn::Zero(Ints());
  IntVector rest = hn::Zero(Ints());
  for (int i = 0; i < kRowWords; i++) {
    first = hn::ReorderWidenMulAccumulate(Ints(), hn::BitCast(halves, a[i]),
                                          hn::BitCast(halves, b[i]), first, rest);
  }
  return sum + hn::RearrangeToOddPlusEven(first, rest);
#endif
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
