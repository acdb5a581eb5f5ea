// Statistics of tiles, which add up over a region and its surroundings.
#pragma once

#include <cmath>

#include "kernels/denoise/features.h"
#include "kernels/denoise/motion_field.h"
#include "kernels/denoise/tile.h"

namespace cudafilters::denoise {

// Calls visit(x, y) for the kSide x kSide tiles that are centred on region (x, y).
template <int kSide, typename Visit>
HOST_DEVICE void visit_tiles(int x, int y, Visit visit) {
  UNROLL
  for (int i = 0; i < kSide * kSide; i++)
    visit(2 * x + 1 - kSide / 2 + i % kSide, 2 * y + 1 - kSide / 2 + i / kSide);
}

// Half the log of a ratio of variances, so the log of a ratio of sigmas. It is never below -2.3.
HOST_DEVICE inline Logarithm log_share(float variance, float reference) {
  return {variance / reference + 0.01F, 0.5F};
}

// Of a difference between two pictures. All four are means, over one tile or several.
struct alignas(16) Moments {
  float mean, squared_tile_mean, square, fourth_power;

  HOST_DEVICE static Moments of(const Tile& difference) {
    const Tile squares = difference * difference;
    const float mean = difference.mean();
    return {mean, mean * mean, squares.mean(), (squares * squares).mean()};
  }

  // This is 0 for normal noise, and higher where a few samples stand out.
  [[nodiscard]] HOST_DEVICE Logarithm log_kurtosis(float noise_variance) const {
    const float floor = 0.1F * noise_variance;
    return {(fourth_power / 3 + floor * floor) / (square * square + floor * floor)};
  }
};

// A tile's mean, and its energy in the bands of two Haar steps. White noise gives its variance in
// each band.
struct alignas(16) Texture {
  float mean, middle, fine, diagonal;

  HOST_DEVICE static Texture of(const Tile& tile) {
    Texture texture{tile.mean(), 0, 0, 0};
    UNROLL
    for (int i = 0; i < 4; i++) {
      const int x = i % 2 * 2;
      const int y = i / 2 * 2;
      const F32x4 sum = tile.rows[y] + tile.rows[y + 1];
      const F32x4 gap = tile.rows[y] - tile.rows[y + 1];
      texture.middle += squared(sum[x] + sum[x + 1] - 4 * texture.mean) * (1.0F / 12);
      texture.fine += (squared(sum[x] - sum[x + 1]) + squared(gap[x] + gap[x + 1])) * (1.0F / 32);
      texture.diagonal += squared(gap[x] - gap[x + 1]) * (1.0F / 16);
    }
    return texture;
  }
};

// How a region moves. Each value is a mean of log(1 + pixels a frame).
struct RegionMotion {
  // The first two are of the four vectors at its corners, and the spread is from their mean.
  Logarithm speed{1, 0.25F}, spread{1, 0.25F};
  // This is of the four vectors a step further out.
  Logarithm wide_speed{1, 0.25F};

  HOST_DEVICE RegionMotion(const MotionField& field, Subsampling shift, int x, int y) {
    const auto size = [](float across, float down) {
      return 1 + (fabsf(across) + fabsf(down)) / kQuartersPerPixel;
    };
    const auto corner = [&](int i, int reach) {
      const MotionVector vector =
          field.nearest((x + (i % 2 == 1 ? 1 + reach : -reach)) * (1 << shift.x),
                        (y + (i / 2 == 1 ? 1 + reach : -reach)) * (1 << shift.y));
      return std::array{static_cast<float>(vector.x), static_cast<float>(vector.y)};
    };
    const std::array corners = {corner(0, 0), corner(1, 0), corner(2, 0), corner(3, 0)};
    const auto mean = [&](int axis) {
      return (corners[0][axis] + corners[1][axis] + corners[2][axis] + corners[3][axis]) / 4;
    };
    UNROLL
    for (int i = 0; i < 4; i++) {
      speed.of *= size(corners[i][0], corners[i][1]);
      spread.of *= size(corners[i][0] - mean(0), corners[i][1] - mean(1));
      wide_speed.of *= size(corner(i, 1)[0], corner(i, 1)[1]);
    }
  }
};

}  // namespace cudafilters::denoise
