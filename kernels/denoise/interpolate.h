// Reads a plane between its samples: where a motion vector points, or at four times the size.
#pragma once

#include <cmath>

#include "kernels/denoise/motion_field.h"
#include "kernels/denoise/tile.h"
#include "kernels/denoise/tuning.h"

namespace cudafilters::denoise {

// Keys' cubic convolution, for a position `t` of the way from the second tap to the third.
HOST_DEVICE inline F32x4 cubic_taps(float t) {
  constexpr float kA = tuning::kCubicSharpness;
  const float u = 1 - t;
  return F32x4{kA * t * u * u, ((kA + 2) * t - (kA + 3)) * t * t + 1,
               ((kA + 2) * u - (kA + 3)) * u * u + 1, kA * u * t * t};
}

// Returns the 4x4 samples from (left, top) on, displaced by `motion`. The plane's edge is repeated.
HOST_DEVICE inline Tile interpolate_tile(const Table<float>& plane, Subsampling subsampling,
                                         int left, int top, MotionVector motion) {
  constexpr int kSide = kTile + 3;
  const float x =
      static_cast<float>(motion.x) / static_cast<float>(kQuartersPerPixel << subsampling.x);
  const float y =
      static_cast<float>(motion.y) / static_cast<float>(kQuartersPerPixel << subsampling.y);
  left += static_cast<int>(floorf(x)) - 1;
  top += static_cast<int>(floorf(y)) - 1;
  const bool is_inside =
      plane.contains(left, top) && plane.contains(left + kSide - 1, top + kSide - 1);
  Tile tile{};
  if (is_inside && x == floorf(x) && y == floorf(y)) {
    UNROLL
    for (int row = 0; row < kTile; row++)
      tile.rows[row] = load_unaligned<F32x4>(&plane.at(left + 1, top + 1 + row));
    return tile;
  }
  const F32x4 across = cubic_taps(x - floorf(x));
  const F32x4 down = cubic_taps(y - floorf(y));
  const auto add_line = [&](int line, const float* samples) {
    F32x4 filtered{};
    UNROLL
    for (int i = 0; i < 4; i++)
      filtered = filtered + load_unaligned<F32x4>(samples + i) * across[i];
    UNROLL
    for (int row = 0; row < kTile; row++) {
      if (line >= row && line < row + 4)
        tile.rows[row] = tile.rows[row] + filtered * down[line - row];
    }
  };
  UNROLL
  for (int line = 0; line < kSide; line++) {
    if (is_inside) {
      add_line(line, &plane.at(left, top + line));
    } else {
      float samples[kSide];
      UNROLL
      for (int i = 0; i < kSide; i++) samples[i] = plane.nearest(left + i, top + line);
      add_line(line, samples);
    }
  }
  return tile;
}

// Returns tile (x, y) of a plane that is interpolated bilinearly from read(x, y), which has a value
// for each element of `tiles`.
template <typename T, typename Read>
HOST_DEVICE Tile upsample_tile(const Table<T>& tiles, int x, int y, Read read) {
  const F32x4 weights[] = {
      {0.375F, 0.125F, 0, 0}, {0.625F, 0.875F, 0.875F, 0.625F}, {0, 0, 0.125F, 0.375F}};
  Tile tile{};
  UNROLL
  for (int down = 0; down < 3; down++) {
    F32x4 line{};
    UNROLL
    for (int across = 0; across < 3; across++) {
      line = line + weights[across] * read(clamp(x + across - 1, 0, tiles.width - 1),
                                           clamp(y + down - 1, 0, tiles.height - 1));
    }
    UNROLL
    for (int row = 0; row < kTile; row++)
      tile.rows[row] = tile.rows[row] + line * weights[down][row];
  }
  return tile;
}

}  // namespace cudafilters::denoise
