// From the picture to planes and back, a tile at a time.
#pragma once

#include "kernels/bm3d/camera/work.h"

namespace cudafilters::bm3d::camera {

constexpr float kTileSamples = kTile * kTile;

// A sample at either end of the range is moved past it as Levels does for this sigma.
HOST_DEVICE inline Tile read_tile(const Image& in, int x, int y, int index, float sigma) {
  const Levels levels(in.sample, sigma);
  const auto read = [&](int component, int row) {
    const Plane& plane = in.planes[component];
    const int down = mirrored(y * kTile + row, plane.height);
    const bool is_inside = (x + 1) * kTile <= plane.width;
    Four samples{};
    UNROLL
    for (int i = 0; i < kTile; i++) {
      const int across = is_inside ? x * kTile + i : mirrored(x * kTile + i, plane.width);
      samples[i] = levels.centred(load_level(&plane.at(across, down), in.sample));
    }
    return samples;
  };
  Tile tile;
  UNROLL
  for (int row = 0; row < kTile; row++) {
    tile.rows[row] = in.colour == Colour::kRgb
                         ? opponent(index, read(0, row), read(1, row), read(2, row))
                         : read(index, row);
  }
  return tile;
}

// Fills `tile_means`.
struct AverageTile {
  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (!channel.has_tile(x, y)) return;
    Four sum{};
    for (const Four& row : read_tile(work.in, x, y, index, 0).rows) sum = sum + row;
    channel.tile_means.at(x, y) = total(sum) / kTileSamples;
  }
};

// Fills `input`, and each tile's novelty.
struct ReadTile {
  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (!channel.has_tile(x, y)) return;
    const float sigma = work.channels[noise_channel(work.in, index)].noise->sigma;
    const Tile tile = read_tile(work.in, x, y, index, sigma);
    Four novelty{};
    UNROLL
    for (int row = 0; row < kTile; row++) {
      Four& stored = four_at(channel.input.at(x * kTile, y * kTile + row));
      novelty = novelty + (tile.rows[row] - stored) * (tile.rows[row] - stored);
      stored = tile.rows[row];
    }
    if (work.has_past) channel.history.at(x, y).novelty = total(novelty) / kTileSamples;
  }
};

// Fills `levels`.
struct MapLevel {
  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (!channel.levels.holds(x, y)) return;
    float variance = work.has_past ? 0 : 1;
    for (int i = 0; work.has_past && i < 4; i++) {
      variance += channel.variances.at(x + i % 2, y + i / 2) / 4;
    }
    channel.levels.at(x, y) = work.curve_at(channel, x, y) * sqrtf(variance);
  }
};

// Fills `coarse_noisy` and `coarse_levels`, for blotches that a block cannot hold.
struct ShrinkTile {
  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (!channel.coarse_noisy.holds(x, y)) return;
    const int left = mirrored(x, channel.input.width / kTile) * kTile;
    const int top = mirrored(y, channel.input.height / kTile) * kTile;
    Four sum{};
    for (int row = 0; row < kTile; row++) sum = sum + four_at(channel.estimate.at(left, top + row));
    channel.coarse_noisy.at(x, y) = total(sum) / kTileSamples;
    if (!channel.coarse_levels.holds(x, y)) return;
    float level = 0;
    for (int i = 0; i < 4; i++) {
      level += channel.levels.nearest((x + i % 2) * kTile + 1, (y + i / 2) * kTile + 1);
    }
    channel.coarse_levels.at(x, y) = level / 4;
  }
};

// Takes all that has been removed from the picture's own samples, which keeps their precision.
// The fourth component is alpha.
struct WriteTile {
  // Bilinear, from the tile's own coarse sample and the eight round it.
  HOST_DEVICE static void add_coarse(const Channel& channel, int x, int y, Tile& noise) {
    const Four weights[] = {
        {0.375F, 0.125F, 0, 0}, {0.625F, 0.875F, 0.875F, 0.625F}, {0, 0, 0.125F, 0.375F}};
    UNROLL
    for (int down = 0; down < 3; down++) {
      Four line{};
      UNROLL
      for (int across = 0; across < 3; across++) {
        const int column = clamped(x + across - 1, 0, channel.input.width / kTile - 1);
        const int row = clamped(y + down - 1, 0, channel.input.height / kTile - 1);
        line = line + weights[across] * (channel.coarse_noisy.at(column, row) -
                                         channel.coarse_estimate.at(column, row));
      }
      UNROLL
      for (int row = 0; row < kTile; row++)
        noise.rows[row] = noise.rows[row] + line * weights[down][row];
    }
  }

  HOST_DEVICE static Tile removed(const Work& work, int x, int y, int index) {
    const Channel& channel = work.channels[index];
    Tile noise;
    UNROLL
    for (int row = 0; row < kTile; row++) {
      noise.rows[row] = four_at(channel.input.at(x * kTile, y * kTile + row)) -
                        four_at(channel.estimate.at(x * kTile, y * kTile + row));
    }
    if (work.measures) add_coarse(channel, x, y, noise);
    return noise;
  }

  HOST_DEVICE static Tile removed_from_primary(const Work& work, int x, int y, int component) {
    Tile noise{};
    for (int index = 0; index < kMaxChannels; index++) {
      const float share = primary(component, index == 0, index == 1, index == 2);
      const Tile part = removed(work, x, y, index);
      UNROLL
      for (int row = 0; row < kTile; row++)
        noise.rows[row] = noise.rows[row] + part.rows[row] * share;
    }
    return noise;
  }

  HOST_DEVICE void operator()(const Work& work, int x, int y, int component) const {
    const Plane in = work.in.planes[component];
    const Plane out = work.out.planes[component];
    if (x * kTile >= out.width || y * kTile >= out.height) return;
    const bool is_alpha = component == Image::kAlpha;
    const Tile noise = is_alpha ? Tile{}
                       : work.in.colour == Colour::kRgb
                           ? removed_from_primary(work, x, y, component)
                           : removed(work, x, y, component);
    const SampleFormat sample = work.in.sample;
    const Presenter present(
        work.in, sample, component, is_alpha ? View::kResult : work.view,
        is_alpha ? 0 : work.channels[noise_channel(work.in, component)].noise->sigma);
    UNROLL
    for (int i = 0; i < kTile * kTile; i++) {
      const int across = x * kTile + i % kTile;
      const int down = y * kTile + i / kTile;
      if (across >= out.width || down >= out.height) continue;
      const int before = load_level(&in.at(across, down), sample);
      const int result = present.result(before, noise.rows[i / kTile][i % kTile]);
      sample.store(&out.at(across, down), present.view(across, before, result));
    }
  }
};

}  // namespace cudafilters::bm3d::camera
