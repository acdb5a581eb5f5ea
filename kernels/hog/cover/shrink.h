// The portable kernel that makes the thumbnail.
#pragma once

#include "kernels/hog/cover/thumbnail.h"

namespace cudafilters::hog::cover {

// Runs for each cell.
struct Shrink {
  Image in;
  int cell_side;
  // Output.
  Thumbnail out;

  [[nodiscard]] HOST_DEVICE float mean(int x, int y, int component) const {
    const Plane& plane = in.planes[component];
    const int shift_x = component > 0 ? in.chroma_shift_x : 0;
    const int shift_y = component > 0 ? in.chroma_shift_y : 0;
    const int left = (x * cell_side) >> shift_x;
    const int top = (y * cell_side) >> shift_y;
    const int right = min(ceil_div((x + 1) * cell_side, 1 << shift_x), plane.width);
    const int bottom = min(ceil_div((y + 1) * cell_side, 1 << shift_y), plane.height);
    int sum = 0;
    for (int row = top; row < bottom; row++) {
      for (int column = left; column < right; column++)
        sum += in.sample.load(&plane.at(column, row));
    }
    const int count = (right - left) * (bottom - top);
    return static_cast<float>(sum) / static_cast<float>(count << (in.sample.bits - 8));
  }

  HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const float first = mean(x, y, 0);
    const float second = in.colour == Colour::kGrey ? 0 : mean(x, y, 1);
    const float third = in.colour == Colour::kGrey ? 0 : mean(x, y, 2);
    const bool is_rgb = in.colour == Colour::kRgb;
    // These weights are near enough to BT.601's, and are exact in binary.
    const float luma = is_rgb ? (first + 2 * second + third) / 4 : first;
    out[0].at(x, y) = luma;
    out[1].at(x, y) = is_rgb ? (third - luma) / 2 : second;
    out[2].at(x, y) = is_rgb ? (first - luma) / 2 : third;
  }
};

}  // namespace cudafilters::hog::cover
