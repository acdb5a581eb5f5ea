// Eight bfloat16 values, which are good to one part in 256. Unlike halves, they become floats with
// a shift, on any CPU.
#pragma once

#include "kernels/core/lanes.h"

namespace cudafilters {

class alignas(16) Bf16x8 {
 public:
  Bf16x8() = default;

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

 private:
  using U32x4 = uint32_t __attribute__((vector_size(16)));
  using U32x8 = uint32_t __attribute__((vector_size(32)));
  static constexpr uint32_t kUpperHalf = 0xffff0000;
  static constexpr uint32_t kHalfStep = 0x8000;

  uint32_t words_[4];  // Word i holds lanes i and i + 4.
};

}  // namespace cudafilters
