// Motion compensation: moves the running mean to where things are in the new frame.
#pragma once

#include <algorithm>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

#include "kernels/denoise/interpolate.h"
#include "kernels/denoise/moments.h"
#include "kernels/denoise/temporal/merge.h"

namespace cudafilters::denoise::temporal {

// Runs for each tile of each channel. The compensation is overlapped: a tile blends the predictions
// of the four vectors round it, bilinearly.
struct CompensateMotion {
  static constexpr int kMaxRegisters = 96;

  Planes input, previous_input;
  RunningMean previous;
  MotionField field;
  PerChannel<Subsampling> subsampling;
  // Outputs.
  Residual residual;
  PerChannel<Table<TilePrior>> priors;
  PerChannel<Table<Moments>> residual_moments;
  SceneChange scene_change;  // is cleared here, which saves a launch

  // The weight of the second of two vectors, at each of four samples from `first` on.
  HOST_DEVICE static F32x4 second_weights(int first, int subsampling) {
    const auto step = static_cast<float>(1 << subsampling);
    return (F32x4{0.5F, 1.5F, 2.5F, 3.5F} * step +
            static_cast<float>((first << subsampling) % kMotionStep)) /
           static_cast<float>(kMotionStep);
  }

  HOST_DEVICE static int to_nearest_tiles(int quarters, int subsampling) {
    static_assert(kQuartersPerPixel * kTile == 1 << 4);
    return ((quarters >> subsampling) + kQuartersPerPixel * kTile / 2) >> 4;
  }

  HOST_DEVICE void store(int x, int y, int channel, const Tile& tile, TilePrior prior) const {
#ifdef __CUDA_ARCH__
    HalfTile halves;
    UNROLL
    for (int i = 0; i < kTile * kTile / 2; i++) {
      const F32x4& row = tile.rows[i / 2];
      reinterpret_cast<half2&>(halves.pairs[i]) =
          __floats2half2_rn(row[i % 2 * 2], row[i % 2 * 2 + 1]);
    }
    residual.tiles[channel].at(x, y) = halves;
#else
    store_tile<float>(residual.planes[channel], x, y, tile);
#endif
    residual_moments[channel].at(x, y) = Moments::of(tile);
    priors[channel].at(x, y) = prior;
  }

  template <typename Sample>
  HOST_DEVICE void compensate(int x, int y, int channel) const {
    if (x == 0 && y == 0 && channel == 0) scene_change.clear();
    if (!has_tile(input[channel], x, y)) return;
    const Subsampling shift = subsampling[channel];
    const int left = x * kTile;
    const int top = y * kTile;
    // A tile of 4:1:1 chroma is two steps wide. It takes the vectors at its ends, which are then
    // weighted as in 4:2:2.
    const int steps_across = max(shift.x, 1);
    const F32x4 right = second_weights(left, min(shift.x, 1));
    const F32x4 below = second_weights(top, shift.y);
    MotionVector corners[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
      corners[i] = field.nearest((left << shift.x) / kMotionStep + i % 2 * steps_across,
                                 (top << shift.y) / kMotionStep + i / 2);
    }

    Tile difference = load_tile<Sample>(input[channel], x, y);
    const Tile change = difference - load_tile<Sample>(previous_input[channel], x, y);
    const float frame_difference = (change * change).mean();
    // A tile that repeats the previous frame has not moved. Its vectors may say otherwise, because
    // they were found against the denoised frame.
    for (MotionVector& corner : corners) corner = frame_difference == 0 ? MotionVector{} : corner;

#ifndef __CUDACC__
    // Most of a fixed camera's picture is still. A warp's tiles are seldom all still, so the GPU
    // has no such shortcut.
    if (std::ranges::all_of(corners,
                            [](MotionVector corner) { return corner == MotionVector{}; })) {
      return store(x, y, channel, difference - load_tile<Sample>(previous.mean[channel], x, y),
                   {previous.variances[channel].at(x, y), frame_difference});
    }
#endif

    // Corners often agree, so each vector's prediction is made once, for all that have it.
    float variance = 0;
    const auto subtract = [&](MotionVector motion, const Tile& prediction) {
      const auto along = [&](int first) {
        const float own = corners[first] == motion ? 1 : 0;
        const float next = corners[first + 1] == motion ? 1 : 0;
        return right * (next - own) + own;
      };
      const F32x4 upper = along(0);
      const F32x4 rise = along(2) - upper;
      UNROLL
      for (int row = 0; row < kTile; row++)
        difference.rows[row] =
            difference.rows[row] - prediction.rows[row] * (upper + rise * below[row]);
      variance += sum_lanes(upper + rise * (sum_lanes(below) / kTile)) / kTile *
                  previous.variances[channel].nearest(x + to_nearest_tiles(motion.x, shift.x),
                                                      y + to_nearest_tiles(motion.y, shift.y));
    };
    const auto corners_without = [&](MotionVector motion) {
      unsigned bits = 0;
      UNROLL
      for (int i = 0; i < 4; i++) bits |= corners[i] == motion ? 0 : 1U << i;
      return bits;
    };
    constexpr unsigned kAllCorners = 0xf;
    unsigned waiting = corners_without({});
    if (waiting != kAllCorners) subtract({}, load_tile<Sample>(previous.mean[channel], x, y));
    while (waiting != 0) {
      MotionVector motion{};
      UNROLL
      for (int i = 0; i < 4; i++) motion = (waiting >> i & 1) != 0 ? corners[i] : motion;
      subtract(motion,
               interpolate_tile(previous.mean[channel].as<Sample>(), shift, left, top, motion));
      waiting &= corners_without(motion);
    }
    store(x, y, channel, difference, {variance, frame_difference});
  }

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    with_sample_type(input[0], [&]<typename Sample>(Sample) { compensate<Sample>(x, y, channel); });
  }
};

}  // namespace cudafilters::denoise::temporal
