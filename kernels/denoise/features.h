// The inputs of a fitted function.
#pragma once

#include <array>
#include <cmath>

#include "kernels/core/portable.h"

namespace cudafilters::denoise {

template <int kCount>
using Values = std::array<float, kCount>;

// A feature of factor * log(of). A CPU leaves these until it can take them all at once.
struct Logarithm {
  float of = 1;
  float factor = 1;
};

// Fills an array from the front. Once its callers are unrolled, every index is a constant.
template <int kCount>
class Features {
 public:
  template <typename... Numbers>
  HOST_DEVICE void add(Numbers... more) {
    (add_one(more), ...);
  }

  [[nodiscard]] HOST_DEVICE Values<kCount> values() const { return values_; }

 private:
  template <typename Number>
  HOST_DEVICE void add_one(Number value) {
    values_[size_++] = static_cast<float>(value);
  }
  HOST_DEVICE void add_one(Logarithm value) { add_one(value.factor * logf(value.of)); }

  Values<kCount> values_{};
  int size_ = 0;
};

}  // namespace cudafilters::denoise
