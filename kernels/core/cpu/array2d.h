// An owned, zero-filled table of rows.
#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/core/cpu/aligned.h"

namespace cudafilters::cpu {

template <typename T>
class Array2d {
 public:
  Array2d() = default;
  Array2d(int width, int height) : width_(width), values_(width_ * height) {}

  T* operator[](int row) { return values_.data() + row * width_; }
  const T* operator[](int row) const { return values_.data() + row * width_; }
  [[nodiscard]] size_t width() const { return width_; }
  void clear() { std::fill(values_.begin(), values_.end(), T{}); }

 private:
  size_t width_ = 0;
  AlignedVector<T> values_;
};

}  // namespace cudafilters::cpu
