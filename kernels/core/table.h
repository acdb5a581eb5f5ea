// A view of packed rows, in host or device memory.
#pragma once

#include <cstddef>

#include "kernels/core/portable.h"

namespace cudafilters {

template <typename T>
struct Table {
  T* data = nullptr;
  int width = 0;
  int height = 0;

  [[nodiscard]] HOST_DEVICE T& at(int x, int y) const {
    return data[static_cast<ptrdiff_t>(y) * width + x];
  }
  [[nodiscard]] HOST_DEVICE T& nearest(int x, int y) const {
    return at(clamp(x, 0, width - 1), clamp(y, 0, height - 1));
  }
  [[nodiscard]] HOST_DEVICE bool holds(int x, int y) const {
    return x >= 0 && x < width && y >= 0 && y < height;
  }
};

}  // namespace cudafilters
