// Motion compensation: moves the running mean to where things are in the new frame.
#pragma once

#include "kernels/denoise/interpolate.h"
#include "kernels/denoise/moments.h"
#include "kernels/denoise/temporal/filter.h"

namespace cudafilters::denoise::temporal {

// Runs for each tile of each channel. The compensation is overlapped: a tile blends the predictions
// of the four vectors round it, bilinearly.
struct CompensateMotion {
  Planes input, previous_input;
  RunningMean previous;
  MotionField field;
  PerChannel<Subsampling> subsampling;
  // Outputs.
  Planes residual;  // the input less the compensated mean
  PerChannel<Table<TilePrior>> priors;
  PerChannel<Table<Moments>> residual_moments;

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

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!has_tile(input[channel], x, y)) return;
    const Subsampling shift = subsampling[channel];
    const int left = x * kTile;
    const int top = y * kTile;
    // A tile of 4:1:1 chroma is two steps wide. It takes the vectors at its ends, which are then
    // weighted as in 4:2:2.
    const int steps_across = max(shift.x, 1);
    const F32x4 right = second_weights(left, min(shift.x, 1));
    const F32x4 below = second_weights(top, shift.y);

    const Tile samples = load_tile(input[channel], x, y);
    const Tile change = samples - load_tile(previous_input[channel], x, y);
    const float frame_difference = (change * change).mean();
    // A tile that repeats the previous frame has not moved. Its vectors may say otherwise, because
    // they were found against the denoised frame.
    const bool is_repeat = frame_difference == 0;

    Tile compensated{};
    Tile prediction{};
    MotionVector last{};
    float variance = 0;
    for (int i = 0; i < 4; i++) {
      const MotionVector motion =
          is_repeat ? MotionVector{}
                    : field.nearest((left << shift.x) / kMotionStep + i % 2 * steps_across,
                                    (top << shift.y) / kMotionStep + i / 2);
      if (i == 0 || motion.x != last.x || motion.y != last.y)
        prediction = interpolate_tile(previous.mean[channel], shift, left, top, motion);
      last = motion;
      const F32x4 across = i % 2 == 1 ? right : right * -1.0F + 1.0F;
      const F32x4 down = i / 2 == 1 ? below : below * -1.0F + 1.0F;
      UNROLL
      for (int row = 0; row < kTile; row++)
        compensated.rows[row] = compensated.rows[row] + prediction.rows[row] * across * down[row];
      variance += sum_lanes(across) * sum_lanes(down) / (kTile * kTile) *
                  previous.variances[channel].nearest(x + to_nearest_tiles(motion.x, shift.x),
                                                      y + to_nearest_tiles(motion.y, shift.y));
    }
    const Tile difference = samples - compensated;
    store_tile(residual[channel], x, y, difference);
    residual_moments[channel].at(x, y) = Moments::of(difference);
    priors[channel].at(x, y) = {variance, frame_difference};
  }
};

}  // namespace cudafilters::denoise::temporal
