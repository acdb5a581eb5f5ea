// The memory of the stages round BM3D that measure noise and merge earlier frames.
//
// Each stage is a small struct whose call does one element of a range, and shares nothing with the
// others but sums of integers. Both back ends run the same ones. One with a `kTeamSize` is called
// by a Team of that size.
#pragma once

#include <cstdlib>

#include "kernels/denoise/bm3d/camera/atomic.h"
#include "kernels/denoise/bm3d/camera/lanes.h"
#include "kernels/denoise/bm3d/camera/team.h"
#include "kernels/denoise/bm3d/noise.h"

namespace cudafilters::denoise::camera {

// Planes are made of tiles of 4x4 samples. Block (x, y) is the 2x2 tiles from tile (x, y) on.
constexpr int kTile = kLevelStep;
static_assert(2 * kTile == kBlock);

struct Tile {
  Four rows[kTile];

  HOST_DEVICE friend Tile operator+(Tile a, const Tile& b) {
    UNROLL
    for (int row = 0; row < kTile; row++) a.rows[row] = a.rows[row] + b.rows[row];
    return a;
  }
  HOST_DEVICE friend Tile operator*(Tile a, float b) {
    for (Four& row : a.rows) row = row * b;
    return a;
  }
  HOST_DEVICE friend Tile operator-(const Tile& a, const Tile& b) { return a + b * -1.0F; }

  [[nodiscard]] HOST_DEVICE float mean() const {
    return total(rows[0] + rows[1] + rows[2] + rows[3]) / (kTile * kTile);
  }
};

HOST_DEVICE inline Tile load_tile(const Table<float>& plane, int x, int y) {
  Tile tile;
  UNROLL
  for (int row = 0; row < kTile; row++)
    tile.rows[row] = four_at(plane.at(x * kTile, y * kTile + row));
  return tile;
}

HOST_DEVICE inline void store_tile(const Table<float>& plane, int x, int y, const Tile& tile) {
  UNROLL
  for (int row = 0; row < kTile; row++)
    four_at(plane.at(x * kTile, y * kTile + row)) = tile.rows[row];
}

constexpr int kBrightnessBins = 8;

// With the strength, and scaled to a curve of brightness that peaks at 1.
struct alignas(16) NoiseInUse {
  float sigma;  // over all frequencies, where the curve peaks
  // From 0 to 1: how far a codec has left the noise in some blocks, and not in others.
  float patchiness;
  float curve[kBrightnessBins];
  alignas(16) float deviations[kBlockSize];  // in the DCT, relative to sigma
  NoiseSpectrum fine, coarse;
};

struct alignas(8) TileHistory {
  float variance;  // of the noise left in the mean, relative to one frame's
  float novelty;   // the mean squared difference between the last two frames
};

// What a block keeps of the old mean, and its square, averaged over the noise's spectrum.
struct Retention {
  float share, squared;
  float freshness;
};

// A plane's subsampling, as logarithms.
struct Shifts {
  int x = 0, y = 0;
};

struct Channel {
  Shifts shifts;
  float given_sigma = -1;
  NoiseInUse* noise = nullptr;
  // By sample. Without earlier frames the mean is the input itself.
  Table<float> input, mean, estimate;
  // By block.
  Table<float> levels;
  // Of this picture and the last.
  Table<float> tile_means, last_tile_means;
  // The estimate by tile, before and after denoising it again.
  Table<float> coarse_noisy, coarse_estimate, coarse_levels;

  // By tile: after the last frame, and moved to this one.
  Table<float> variances;
  Table<TileHistory> history;
  // A row for each row of each block: its change, then what is kept of the old mean.
  Table<PackedEight> changes, kept;
  Table<Retention> retentions;

  [[nodiscard]] HOST_DEVICE bool has_tile(int x, int y) const {
    return x * kTile < input.width && y * kTile < input.height;
  }
  // Until the passes run, the estimate's memory holds the input less the moved mean.
  [[nodiscard]] HOST_DEVICE const Table<float>& change() const { return estimate; }
};

// In quarters of a luma pixel, from a place in this frame to the same in the last.
struct alignas(4) Motion {
  int16_t x, y;
};
// Vector (x, y) is that of the 16x16 pixels round pixel (8 x, 8 y).
constexpr int kMotionStep = 8;

struct Work {
  Image in, out;
  View view = View::kResult;
  float strength = 1;
  bool measures = false;
  bool has_past = false, has_measured_past = false;
  std::array<Channel, kMaxChannels> channels;
  Table<Motion> motion;
  unsigned* relit_blocks = nullptr;  // among a sample of luma's

  // Of the first channel, which for RGB is the grey axis.
  [[nodiscard]] HOST_DEVICE float brightness_of(float centred) const {
    return centred * (in.colour == Colour::kRgb ? kInvSqrt3 : 1) + kMidLevel;
  }

  // The brightness curve at a channel's block.
  [[nodiscard]] HOST_DEVICE float curve_at(const Channel& channel, int x, int y) const {
    if (!measures) return 1;
    const Table<float>& luma = channels[0].tile_means;
    const int right = (x + 1) << channel.shifts.x;
    const int bottom = (y + 1) << channel.shifts.y;
    const float sum = luma.nearest(right - 1, bottom - 1) + luma.nearest(right, bottom - 1) +
                      luma.nearest(right - 1, bottom) + luma.nearest(right, bottom);
    const float place = clamp(brightness_of(sum / 4) * (kBrightnessBins / 256.0F) - 0.5F, 0.0F,
                              static_cast<float>(kBrightnessBins - 1));
    const int bin = min(static_cast<int>(place), kBrightnessBins - 2);
    const float* curve = channel.noise->curve + bin;
    return curve[0] + (place - static_cast<float>(bin)) * (curve[1] - curve[0]);
  }
};

HOST_DEVICE inline float squared(float value) { return value * value; }

HOST_DEVICE inline float mix(float from, float to, float share) {
  return from + share * (to - from);
}

// 0 up to `from`, and 1 from `to` on.
HOST_DEVICE inline float ramp(float value, float from, float to) {
  return clamp((value - from) / (to - from), 0.0F, 1.0F);
}

}  // namespace cudafilters::denoise::camera
