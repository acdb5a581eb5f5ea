// Eight bfloat16 values, which are good to one part in 256. Unlike halves, they become floats with
// no conversion instruction, which is slow on a GPU.
#pragma once

#include "kernels/core/lanes.h"

namespace cudafilters {

class alignas(16) Bf16x8 {
 public:
  Bf16x8() = default;

#ifdef __CUDACC__
  HOST_DEVICE explicit Bf16x8(const F32x8& lanes) {
    uint32_t bits[8];
    memcpy(bits, &lanes, sizeof(bits));
    for (int i = 0; i < 4; i++)
      words_[i] = (bits[i] + kHalfStep) >> 16 | ((bits[i + 4] + kHalfStep) & kUpperHalf);
  }

  [[nodiscard]] HOST_DEVICE F32x8 unpacked() const {
    F32x8 lanes{};
#ifdef __CUDA_ARCH__
    const uint4 whole = *reinterpret_cast<const uint4*>(words_);
    const uint32_t own[] = {whole.x, whole.y, whole.z, whole.w};
    for (int i = 0; i < 4; i++) {
      lanes[i] = __uint_as_float(own[i] << 16);
      lanes[i + 4] = __uint_as_float(own[i] & kUpperHalf);
    }
#endif
    return lanes;
  }
#else
  explicit Bf16x8(const F32x8& lanes) {
    // This flushes tiny values to 0. A running mean that decays would otherwise reach denormals,
    // which are slow.
    const auto bits = reinterpret_cast<U32x8>((lanes + 1.0F) - 1.0F) + kHalfStep;
    const U32x4 words = __builtin_shufflevector(bits, bits, 0, 1, 2, 3) >> 16 |
                        (__builtin_shufflevector(bits, bits, 4, 5, 6, 7) & kUpperHalf);
    for (int i = 0; i < 4; i++) words_[i] = words[i];
  }

  [[nodiscard]] F32x8 unpacked() const {
    U32x4 words;
    memcpy(&words, words_, sizeof(words));
    return joined(reinterpret_cast<F32x4>(words << 16),
                  reinterpret_cast<F32x4>(words & kUpperHalf));
  }
#endif

 private:
#ifndef __CUDACC__
  using U32x4 = uint32_t __attribute__((vector_size(16)));
  using U32x8 = uint32_t __attribute__((vector_size(32)));
#endif
  static constexpr uint32_t kUpperHalf = 0xffff0000;
  static constexpr uint32_t kHalfStep = 0x8000;

  uint32_t words_[4];  // Word i holds lanes i and i + 4.
};

}  // namespace cudafilters
