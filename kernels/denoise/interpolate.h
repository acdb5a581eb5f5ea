// Reads a plane between its samples: where a motion vector points, or at four times the size.
#pragma once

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

// One part of a motion vector, in the samples of a plane that is smaller by 2 to the `subsampling`.
struct SampleShift {
  int whole;
  float fraction;

  HOST_DEVICE SampleShift(int quarters, int subsampling) {
    // In these steps, a quarter of a pixel is a whole number in every plane.
    constexpr int kBits = 8;
    const int steps = quarters * ((1 << kBits) / kQuartersPerPixel >> subsampling);
    whole = steps >> kBits;
    fraction = static_cast<float>(steps & ((1 << kBits) - 1)) / (1 << kBits);
  }
};

// Returns four filtered samples, from seven.
HOST_DEVICE inline F32x4 convolve(const float* samples, const F32x4& taps) {
  F32x4 filtered{};
  UNROLL
  for (int i = 0; i < 4; i++) filtered = filtered + load_unaligned<F32x4>(samples + i) * taps[i];
  return filtered;
}

// Filters four samples of a line, from the seven that start at `left`. The line's ends are
// repeated.
class LineFilter {
 public:
  static constexpr int kSpan = kTile + 3;

  HOST_DEVICE LineFilter(int width, int left, F32x4 taps)
      : left_(left), width_(width), taps_(taps) {}

#ifdef __CUDACC__
  // A GPU loads aligned pairs, which halves its requests. One more tap makes up for the alignment.
  [[nodiscard]] HOST_DEVICE bool is_inside() const {
    return left_ >= 0 && (left_ | 1) + kSpan <= width_ && width_ % 2 == 0;
  }
  [[nodiscard]] HOST_DEVICE F32x4 inside(const float* line) const {
    const auto* pairs = reinterpret_cast<const float2*>(line) + (left_ >> 1);
    const float samples[] = {pairs[0].x, pairs[0].y, pairs[1].x, pairs[1].y,
                             pairs[2].x, pairs[2].y, pairs[3].x, pairs[3].y};
    F32x4 filtered{};
    UNROLL
    for (int i = 0; i < 5; i++) {
      const float tap = (left_ & 1) == 0 ? (i < 4 ? taps_[i] : 0) : (i > 0 ? taps_[i - 1] : 0);
      filtered = filtered + load_unaligned<F32x4>(samples + i) * tap;
    }
    return filtered;
  }
#else
  [[nodiscard]] bool is_inside() const { return left_ >= 0 && left_ + kSpan <= width_; }
  [[nodiscard]] F32x4 inside(const float* line) const { return convolve(line + left_, taps_); }
#endif

  [[nodiscard]] HOST_DEVICE F32x4 anywhere(const float* line) const {
    float samples[kSpan];
    UNROLL
    for (int i = 0; i < kSpan; i++) samples[i] = line[clamp(left_ + i, 0, width_ - 1)];
    return convolve(samples, taps_);
  }

 private:
  int left_, width_;
  F32x4 taps_;
};

// Calls use(filter), where filter(line) gives the four samples for any line of the plane.
template <typename Use>
HOST_DEVICE void with_line_filter(const Table<float>& plane, int left, F32x4 taps, Use use) {
  const LineFilter filter(plane.width, left, taps);
  if (filter.is_inside()) return use([&](const float* line) { return filter.inside(line); });
  use([&](const float* line) { return filter.anywhere(line); });
}

#ifdef __CUDACC__
// The same for Fixed samples. It loads aligned pairs, and one permutation of their bytes both
// undoes the alignment and repeats the line's ends.
class FixedLineFilter {
 public:
  __device__ FixedLineFilter(int width, int left, F32x4 taps) : taps_(taps) {
    UNROLL
    for (int i = 0; i < kPairs; i++) {
      pairs_[i] = clamp((left >> 1) + i, 0, width / 2 - 1);
      const auto bytes_of = [&](int x) {
        return 0x10 + 0x22 * (clamp(x, 0, width - 1) - 2 * pairs_[i]);
      };
      selectors_[i] = bytes_of(left + 2 * i) | bytes_of(left + 2 * i + 1) << 8;
    }
  }

  __device__ F32x4 operator()(const Fixed* line) const {
    const auto pair = [&](int i) {
      return reinterpret_cast<const uint32_t*>(line)[pairs_[min(i, kPairs - 1)]];
    };
    float samples[LineFilter::kSpan];
    UNROLL
    for (int i = 0; i < LineFilter::kSpan; i++)
      samples[i] =
          unpack_fixed(__byte_perm(pair(i / 2), pair(i / 2 + 1), selectors_[i / 2]), i % 2);
    return convolve(samples, taps_);
  }

 private:
  static constexpr int kPairs = ceil_div(LineFilter::kSpan, 2);

  int pairs_[kPairs];
  uint32_t selectors_[kPairs];
  F32x4 taps_;
};

template <typename Use>
__device__ void with_line_filter(const Table<Fixed>& plane, int left, F32x4 taps, Use use) {
  use(FixedLineFilter(plane.width, left, taps));
}
#endif

// Returns the 4x4 samples from (left, top) on, displaced by `motion`. The plane's edge is repeated.
template <typename Sample>
HOST_DEVICE Tile interpolate_tile(const Table<Sample>& plane, Subsampling subsampling, int left,
                                  int top, MotionVector motion) {
  const SampleShift x(motion.x, subsampling.x);
  const SampleShift y(motion.y, subsampling.y);
  left += x.whole;
  top += y.whole;
  Tile tile{};
  // On a GPU, a warp would seldom be spared the general case.
#ifndef __CUDACC__
  if (x.fraction == 0 && y.fraction == 0 && plane.contains(left, top) &&
      plane.contains(left + kTile - 1, top + kTile - 1)) {
    UNROLL
    for (int row = 0; row < kTile; row++)
      tile.rows[row] = load_unaligned<F32x4>(&plane.at(left, top + row));
    return tile;
  }
#endif
  const F32x4 down = cubic_taps(y.fraction);
  const auto add_lines = [&](auto filter) {
    UNROLL
    for (int line = 0; line < LineFilter::kSpan; line++) {
      const F32x4 filtered = filter(plane.row(clamp(top - 1 + line, 0, plane.height - 1)));
      UNROLL
      for (int row = 0; row < kTile; row++) {
        if (line >= row && line < row + 4)
          tile.rows[row] = tile.rows[row] + filtered * down[line - row];
      }
    }
  };
  with_line_filter(plane, left - 1, cubic_taps(x.fraction), add_lines);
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
