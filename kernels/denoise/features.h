// The inputs of a fitted function.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/core/portable.h"

namespace cudafilters::denoise {

template <int kCount>
using Values = std::array<float, kCount>;

// A feature of factor * log(of). A CPU leaves these until it can take them all at once.
struct Logarithm {
  float of = 1;
  float factor = 1;
};

// Unlike logf, this can be vectorised. For a positive normal number it is good to about 1e-7.
inline float inline_log(float value) {
  constexpr int kFractionBits = 23;
  const auto bits = std::bit_cast<int32_t>(value);
  const int exponent =
      (bits - std::bit_cast<int32_t>(1 / std::numbers::sqrt2_v<float>)) >> kFractionBits;
  // The rest is within a factor of sqrt(2) of 1, where the series of artanh converges quickly.
  const auto rest = std::bit_cast<float>(bits - exponent * (1 << kFractionBits));
  const float x = (rest - 1) / (rest + 1);
  const float square = x * x;
  return static_cast<float>(exponent) * std::numbers::ln2_v<float> +
         x * (2 + square * (2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7))));
}

// Fills an array from the front. Once its callers are unrolled, every index is a constant.
template <int kCount>
class Features {
 public:
  template <typename... Numbers>
  HOST_DEVICE void add(Numbers... more) {
    (add_one(more), ...);
  }

  [[nodiscard]] HOST_DEVICE Values<kCount> values() const {
#ifdef __CUDACC__
    return values_;
#else
    Values<kPadded> all;
    for (int i = 0; i < kPadded; i++) {
      const float logarithm = inline_log(max(values_[i], FLT_MIN)) * factors_[i];
      all[i] = factors_[i] == 0 ? values_[i] : logarithm;
    }
    Values<kCount> used;
    std::copy_n(all.begin(), kCount, used.begin());
    return used;
#endif
  }

 private:
  template <typename Number>
  HOST_DEVICE void add_one(Number value) {
    values_[size_++] = static_cast<float>(value);
  }
  HOST_DEVICE void add_one(Logarithm value) {
#ifdef __CUDACC__
    add_one(value.factor * logf(value.of));
#else
    factors_[size_] = value.factor;
    add_one(value.of);
#endif
  }

#ifdef __CUDACC__
  Values<kCount> values_{};
#else
  static constexpr int kPadded = round_up(kCount, 16);

  Values<kPadded> values_{};
  Values<kPadded> factors_{};  // 0 where the value is final
#endif
  int size_ = 0;
};

}  // namespace cudafilters::denoise
