// Reads a plane where the motion points, between its samples.
#pragma once

#include "kernels/denoise/bm3d/camera/motion.h"
#include "kernels/denoise/bm3d/camera/picture.h"

namespace cudafilters::denoise::camera {

// Keys' cubic with a = -0.75, which is sharp enough to be applied frame after frame.
HOST_DEVICE inline Four cubic_taps(float t) {
  constexpr float kA = -0.75F;
  const float u = 1 - t;
  return Four{kA * t * u * u, ((kA + 2) * t - (kA + 3)) * t * t + 1,
              ((kA + 2) * u - (kA + 3)) * u * u + 1, kA * u * t * t};
}

// The 4x4 samples from (left, top) on, in the last frame. The plane's edge is repeated.
HOST_DEVICE inline Tile moved_tile(const Table<float>& plane, Shifts shifts, int left, int top,
                                   Motion motion) {
  constexpr int kSide = kTile + 3;
  const float x = static_cast<float>(motion.x) / static_cast<float>(kQuarters << shifts.x);
  const float y = static_cast<float>(motion.y) / static_cast<float>(kQuarters << shifts.y);
  left += static_cast<int>(floorf(x)) - 1;
  top += static_cast<int>(floorf(y)) - 1;
  const bool is_inside = plane.holds(left, top) && plane.holds(left + kSide - 1, top + kSide - 1);
  Tile tile{};
  if (is_inside && x == floorf(x) && y == floorf(y)) {
    UNROLL
    for (int row = 0; row < kTile; row++)
      tile.rows[row] = load<Four>(&plane.at(left + 1, top + 1 + row));
    return tile;
  }
  const Four across = cubic_taps(x - floorf(x));
  const Four down = cubic_taps(y - floorf(y));
  const auto add_line = [&](int line, const float* samples) {
    Four filtered{};
    UNROLL
    for (int i = 0; i < 4; i++) filtered = filtered + load<Four>(samples + i) * across[i];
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

// Fills `input`, change() and `history`. A tile blends the four vectors round it, each by its
// nearness.
struct WarpTile {
  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (!channel.has_tile(x, y)) return;
    const int left = x * kTile;
    const int top = y * kTile;
    const auto nearness_to_next = [](int first, int shift) {
      const auto step = static_cast<float>(1 << shift);
      return (Four{0.5F, 1.5F, 2.5F, 3.5F} * step +
              static_cast<float>((first << shift) % kMotionStep)) /
             static_cast<float>(kMotionStep);
    };
    const Four right = nearness_to_next(left, channel.shifts.x);
    const Four below = nearness_to_next(top, channel.shifts.y);

    const Tile last_input = load_tile(channel.input, x, y);
    const Tile input = read_input(work, x, y, index);
    Tile squares = input - last_input;
    for (Four& row : squares.rows) row = row * row;
    const float novelty = squares.mean();
    // The vectors are found against an estimate, so noise can move them even then.
    const bool is_repeat = novelty == 0;
    Tile moved{};
    Tile part{};
    Motion last{};
    float variance = 0;
    for (int i = 0; i < 4; i++) {
      const Motion motion =
          is_repeat ? Motion{}
                    : work.motion.nearest((left << channel.shifts.x) / kMotionStep + i % 2,
                                          (top << channel.shifts.y) / kMotionStep + i / 2);
      if (i == 0 || motion.x != last.x || motion.y != last.y)
        part = moved_tile(channel.mean, channel.shifts, left, top, motion);
      last = motion;
      const Four across = i % 2 == 1 ? right : right * -1.0F + 1.0F;
      const Four down = i / 2 == 1 ? below : below * -1.0F + 1.0F;
      UNROLL
      for (int row = 0; row < kTile; row++)
        moved.rows[row] = moved.rows[row] + part.rows[row] * across * down[row];
      const auto tiles = [](int quarters, int shift) {
        return ((quarters >> shift) + kQuarters * kTile / 2) >> 4;
      };
      static_assert(kQuarters * kTile == 1 << 4);
      variance += total(across) * total(down) / (kTile * kTile) *
                  channel.variances.nearest(x + tiles(motion.x, channel.shifts.x),
                                            y + tiles(motion.y, channel.shifts.y));
    }
    store_tile(channel.input, x, y, input);
    store_tile(channel.change(), x, y, input - moved);
    channel.history.at(x, y) = {variance, novelty};
  }
};

}  // namespace cudafilters::denoise::camera
