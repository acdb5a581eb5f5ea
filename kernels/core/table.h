// A view of a 2D array with no gaps between its rows, in host or device memory.
#pragma once

#include <cstddef>

#include "kernels/core/portable.h"

namespace cudafilters {

template <typename T>
struct Table {
  T* data = nullptr;
  int width = 0;
  int height = 0;

  [[nodiscard]] HOST_DEVICE bool empty() const { return width == 0; }
  [[nodiscard]] HOST_DEVICE size_t size() const { return static_cast<size_t>(width) * height; }
  [[nodiscard]] HOST_DEVICE T* row(int y) const { return data + static_cast<ptrdiff_t>(y) * width; }
  [[nodiscard]] HOST_DEVICE T& at(int x, int y) const {
    return data[static_cast<ptrdiff_t>(y) * width + x];
  }
  // A position outside the table gives the nearest element inside it.
  [[nodiscard]] HOST_DEVICE T& nearest(int x, int y) const {
    return at(clamp(x, 0, width - 1), clamp(y, 0, height - 1));
  }
  [[nodiscard]] HOST_DEVICE bool contains(int x, int y) const {
    return x >= 0 && x < width && y >= 0 && y < height;
  }
};

}  // namespace cudafilters
