// One rectangle of one surface to filter, and the ranges of samples that it reads and writes.
#pragma once

#include <algorithm>

#include "kernels/blur/filter.h"

namespace cudafilters::blur {

// The samples of a row from `first` up to `end`.
struct Samples {
  int first, end;

  [[nodiscard]] HOST_DEVICE int size() const { return end - first; }
};

// The coarse positions that a range of pixels is upsampled from. On an axis that is not resampled,
// they are the pixels themselves. The coarse grid starts at the frame's edge, so that a pixel gets
// the same value in any rectangle.
struct CoarseRange {
  int first, end;

  HOST_DEVICE CoarseRange(int first_pixel, int end_pixel, int step, int radius)
      : first(step > 1 ? -floor_div(radius - first_pixel, step) : first_pixel),
        end(step > 1 ? (end_pixel - 1 + radius) / step + 1 : end_pixel) {}
  [[nodiscard]] HOST_DEVICE int size() const { return end - first; }
};

// Neither surface has gaps between its samples.
struct Job {
  const Surface& in;
  const Surface& out;
  const Filter& filter;
  Rect rect;

  [[nodiscard]] Border border() const { return filter.spec.border; }

  [[nodiscard]] Samples written() const {
    return {rect.left * in.channels, rect.right * in.channels};
  }
  // The samples that the filter reads. Every border mode maps into this range too.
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
