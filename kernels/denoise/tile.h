// One tile of a plane, in registers.
#pragma once

#include "kernels/core/cpu/prefetch.h"
#include "kernels/core/lanes.h"
#include "kernels/denoise/planes.h"

#ifdef __CUDACC__
#include "kernels/denoise/fixed_point.cuh"
#endif

namespace cudafilters::denoise {

struct Tile {
  F32x4 rows[kTile];

  HOST_DEVICE friend Tile operator+(Tile a, const Tile& b) {
    UNROLL
    for (int row = 0; row < kTile; row++) a.rows[row] = a.rows[row] + b.rows[row];
    return a;
  }
  HOST_DEVICE friend Tile operator*(Tile a, float b) {
    for (F32x4& row : a.rows) row = row * b;
    return a;
  }
  HOST_DEVICE friend Tile operator+(Tile a, float b) {
    for (F32x4& row : a.rows) row = row + b;
    return a;
  }
  HOST_DEVICE friend Tile operator*(Tile a, const Tile& b) {
    UNROLL
    for (int row = 0; row < kTile; row++) a.rows[row] = a.rows[row] * b.rows[row];
    return a;
  }
  HOST_DEVICE friend Tile operator/(Tile a, const Tile& b) {
    UNROLL
    for (int row = 0; row < kTile; row++) a.rows[row] = a.rows[row] / b.rows[row];
    return a;
  }
  HOST_DEVICE friend Tile operator-(const Tile& a, const Tile& b) { return a + b * -1.0F; }

  [[nodiscard]] HOST_DEVICE float mean() const {
    return sum_lanes(rows[0] + rows[1] + rows[2] + rows[3]) / (kTile * kTile);
  }
};

HOST_DEVICE inline float load_sample(float sample) { return sample; }
HOST_DEVICE inline void store_sample(float& sample, float value) { sample = value; }
// A quad is one row of a tile.
HOST_DEVICE inline F32x4 load_quad(const float& first) { return as_f32x4(first); }
HOST_DEVICE inline void store_quad(float& first, const F32x4& values) { as_f32x4(first) = values; }

// In these, x and y count tiles.
HOST_DEVICE inline bool has_tile(const ChannelPlane& plane, int x, int y) {
  return x * kTile < plane.width && y * kTile < plane.height;
}

// A CPU's own prefetcher does not keep up with kernels that read four rows of several planes. A
// tile has as many bytes as a cache line, so each tile prefetches one cache line of the next row of
// tiles.
template <typename Sample>
HOST_DEVICE void prefetch_next_row([[maybe_unused]] const Table<Sample>& plane,
                                   [[maybe_unused]] int x, [[maybe_unused]] int y) {
#ifndef __CUDACC__
  prefetch(plane.row((y + 1) * kTile) + ptrdiff_t{x} * kTile * kTile);
#endif
}

template <typename Sample>
HOST_DEVICE Tile load_tile(const ChannelPlane& from, int x, int y) {
  const Table<Sample> plane = from.as<Sample>();
  prefetch_next_row(plane, x, y);
  Tile tile;
  UNROLL
  for (int row = 0; row < kTile; row++)
    tile.rows[row] = load_quad(plane.at(x * kTile, y * kTile + row));
  return tile;
}

template <typename Sample>
HOST_DEVICE void store_tile(const ChannelPlane& to, int x, int y, const Tile& tile) {
  const Table<Sample> plane = to.as<Sample>();
  prefetch_next_row(plane, x, y);
  UNROLL
  for (int row = 0; row < kTile; row++)
    store_quad(plane.at(x * kTile, y * kTile + row), tile.rows[row]);
}

}  // namespace cudafilters::denoise
