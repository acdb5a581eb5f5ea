// The guide: the plane that blocks are matched on. It is the brightness in 7 bits, centred on zero.
#pragma once

#include <cmath>

#include "kernels/denoise/bm3d/grid.h"
#include "kernels/denoise/tile.h"

namespace cudafilters::denoise::bm3d {

// From the sum of `count` of an image's samples.
HOST_DEVICE inline int16_t guide_of_samples(unsigned sum, unsigned count, SampleFormat sample) {
  const unsigned half_level = sum / (2 * count) >> (sample.bits - 8);
  return static_cast<int16_t>(static_cast<int>(half_level) - kGuideMagnitude);
}

// From a value of the first channel.
HOST_DEVICE inline int16_t guide_of_value(float value, Colour colour) {
  const float half_level = floorf(value * (colour == Colour::kRgb ? kInvSqrt3 : 1) / 2);
  return static_cast<int16_t>(clamp<float>(half_level, -kGuideMagnitude, kGuideMagnitude - 1));
}

// From luma, at the size of subsampled chroma. A chroma sample lies over two pairs of luma samples:
// one above the other in 4:2:0, side by side in 4:1:1, and the same pair twice in 4:2:2.
template <typename Sample>
HOST_DEVICE int16_t chroma_guide(const Table<Sample>& luma, Subsampling shift, int x, int y) {
  const int left = x << shift.x;
  const int right = left + (1 << shift.x) - 2;
  const int top = y << shift.y;
  const auto at = [&](int column, int row) { return load_sample(luma.nearest(column, row)); };
  const float sum =
      at(left, top) + at(left + 1, top) + at(right, top + shift.y) + at(right + 1, top + shift.y);
  return guide_of_value(sum / 4, Colour::kYuv);
}

}  // namespace cudafilters::denoise::bm3d
