// From the picture to planes and back, a tile at a time.
#pragma once

#include "kernels/denoise/bm3d/camera/work.h"

namespace cudafilters::denoise::camera {

// A sample at either end of the range is moved past it as Levels does for this sigma.
HOST_DEVICE inline Tile read_tile(const Image& in, int x, int y, int index, float sigma) {
  const Plane& plane = in.planes[index];
  int columns[kTile];
  int rows[kTile];
  UNROLL
  for (int i = 0; i < kTile; i++) {
    columns[i] = mirrored(x * kTile + i, plane.width);
    rows[i] = mirrored(y * kTile + i, plane.height);
  }
  return with_channel(in, index, sigma, [&](auto read) {
    Tile tile;
    UNROLL
    for (int row = 0; row < kTile; row++) {
      tile.rows[row] = Four{read(columns[0], rows[row]), read(columns[1], rows[row]),
                            read(columns[2], rows[row]), read(columns[3], rows[row])};
    }
    return tile;
  });
}

// Fills `tile_means`.
struct AverageTile {
  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (!channel.has_tile(x, y)) return;
    channel.tile_means.at(x, y) = read_tile(work.in, x, y, index, 0).mean();
  }
};

HOST_DEVICE inline Tile read_input(const Work& work, int x, int y, int index) {
  return read_tile(work.in, x, y, index, work.channels[noise_channel(work.in, index)].noise->sigma);
}

// Fills `input`, where there is no past.
struct ReadTile {
  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (channel.has_tile(x, y)) store_tile(channel.input, x, y, read_input(work, x, y, index));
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
struct FillCoarse {
  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (!channel.coarse_noisy.holds(x, y)) return;
    channel.coarse_noisy.at(x, y) =
        load_tile(channel.estimate, mirrored(x, channel.input.width / kTile),
                  mirrored(y, channel.input.height / kTile))
            .mean();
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
        const int column = clamp(x + across - 1, 0, channel.input.width / kTile - 1);
        const int row = clamp(y + down - 1, 0, channel.input.height / kTile - 1);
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
    Tile noise = load_tile(channel.input, x, y) - load_tile(channel.estimate, x, y);
    if (work.measures) add_coarse(channel, x, y, noise);
    return noise;
  }

  HOST_DEVICE static Tile removed_from_primary(const Work& work, int x, int y, int component) {
    Tile noise{};
    for (int index = 0; index < kMaxChannels; index++) {
      const float share = primary(component, index == 0, index == 1, index == 2);
      noise = noise + removed(work, x, y, index) * share;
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
    const float sigma =
        is_alpha ? 0 : work.channels[noise_channel(work.in, component)].noise->sigma;
    // Past the plane's edge, the last sample is done again.
    const auto across = [&](int i) { return min(x * kTile + i % kTile, out.width - 1); };
    const auto down = [&](int i) { return min(y * kTile + i / kTile, out.height - 1); };
    with_depth(work.in.sample, [&](SampleFormat sample) {
      const Presenter present(work.in, sample, component, is_alpha ? View::kResult : work.view,
                              sigma);
      // A store might change any of these, for all that the compiler knows.
      int before[kTile * kTile];
      UNROLL
      for (int i = 0; i < kTile * kTile; i++)
        before[i] = load_level(&in.at(across(i), down(i)), sample);
      // Backwards, so that a sample's own result comes last.
      UNROLL
      for (int i = kTile * kTile - 1; i >= 0; i--) {
        const int result = present.result(before[i], noise.rows[i / kTile][i % kTile]);
        sample.store(&out.at(across(i), down(i)), present.view(across(i), before[i], result));
      }
    });
  }
};

}  // namespace cudafilters::denoise::camera
