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

// Highway 1.0 has no products of bytes. These multiply unsigned bytes by signed ones, or words by
// words, and add each two neighbouring products.
#undef BYTE_PRODUCTS
#undef WORD_PRODUCTS
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
#define BYTE_PRODUCTS _mm512_maddubs_epi16
#define WORD_PRODUCTS _mm512_madd_epi16
#elif HWY_TARGET == HWY_AVX2
#define BYTE_PRODUCTS _mm256_maddubs_epi16
#define WORD_PRODUCTS _mm256_madd_epi16
#elif HWY_TARGET == HWY_SSE4
#define BYTE_PRODUCTS _mm_maddubs_epi16
#define WORD_PRODUCTS _mm_madd_epi16
#endif

// A lane packs as many samples as one instruction can multiply.
#ifdef BYTE_PRODUCTS
using Sample = int8_t;
#else
using Sample = int16_t;
#endif
constexpr int kWordSamples = sizeof(int32_t) / sizeof(Sample);
constexpr int kRowWords = kBlock / kWordSamples;
using PackedRow = IntVector[kRowWords];

constexpr bool kMayHaveVnni = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

// Returns sum + a . b, where the samples of `a` are from 0 to 127, and those of `b` from -64 to 63.
template <bool kHasVnni>
HWY_INLINE IntVector add_dot(IntVector sum, const PackedRow& a, const PackedRow& b) {
#ifdef BYTE_PRODUCTS
  if constexpr (kHasVnni) {
    // The intrinsic would need Highway's AVX3_DL target, which 1.0 compiles for the wrong VNNI.
    for (int i = 0; i < kRowWords; i++)
      asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a[i].raw), "v"(b[i].raw));
  } else {
    const hn::Repartition<int16_t, Ints> words;
    using Words = hn::Vec<decltype(words)>;
    const Words quads =
        Words{BYTE_PRODUCTS(a[0].raw, b[0].raw)} + Words{BYTE_PRODUCTS(a[1].raw, b[1].raw)};
    sum += IntVector{WORD_PRODUCTS(quads.raw, hn::Set(words, 1).raw)};
    // GCC would otherwise put off the additions, and run out of registers.
    asm("" : "+v"(sum.raw));
  }
  return sum;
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
