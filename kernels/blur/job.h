// One rect of one surface to filter, and the ranges that follow from that.
#pragma once

#include <algorithm>

#include "kernels/blur/filter.h"

namespace cudafilters::blur {

// Of a row, `first` up to `end`.
struct Samples {
  int first, end;

  [[nodiscard]] HOST_DEVICE int size() const { return end - first; }
};

// The positions from which a resampled axis spreads onto a range of pixels; for any other axis,
// those pixels. They are counted from the frame's edge, so that a pixel is the same in any rect.
struct CoarseRange {
  int first, end;

  HOST_DEVICE CoarseRange(int first_pixel, int end_pixel, int step, int radius)
      : first(step > 1 ? -floor_div(radius - first_pixel, step) : first_pixel),
        end(step > 1 ? (end_pixel - 1 + radius) / step + 1 : end_pixel) {}
  [[nodiscard]] HOST_DEVICE int size() const { return end - first; }
};

// Both surfaces are dense.
struct Job {
  const Surface& in;
  const Surface& out;
  const Filter& filter;
  Rect rect;

  [[nodiscard]] Border border() const { return filter.spec.border; }

  [[nodiscard]] Samples written() const {
    return {rect.left * in.channels, rect.right * in.channels};
  }
  // Whatever the border, it folds onto these.
  [[nodiscard]] Samples read() const {
    const int reach = filter.x.radius() * (filter.x.step > 1 ? 2 : 1);
    return {std::max(rect.left - reach, 0) * in.channels,
            std::min(rect.right + reach, in.width) * in.channels};
  }

  [[nodiscard]] CoarseRange coarse_columns() const {
    return {rect.left, rect.right, filter.x.step, filter.x.radius()};
  }
  [[nodiscard]] CoarseRange coarse_rows() const {
    return {rect.top, rect.bottom, filter.y.step, filter.y.radius()};
  }
};

}  // namespace cudafilters::blur
