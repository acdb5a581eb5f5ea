// One tile of a plane, in registers.
#pragma once

#include "kernels/core/cpu/prefetch.h"
#include "kernels/core/lanes.h"
#include "kernels/denoise/planes.h"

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

// In these, x and y count tiles.
HOST_DEVICE inline bool has_tile(const Table<float>& plane, int x, int y) {
  return x * kTile < plane.width && y * kTile < plane.height;
}

// A CPU's own prefetcher does not keep up with kernels that read four rows of several planes. A
// tile has as many bytes as a cache line, so each tile prefetches one cache line of the next row of
// tiles.
HOST_DEVICE inline void prefetch_next_row([[maybe_unused]] const Table<float>& plane,
                                          [[maybe_unused]] int x, [[maybe_unused]] int y) {
#ifndef __CUDACC__
  prefetch(plane.row((y + 1) * kTile) + ptrdiff_t{x} * kTile * kTile);
#endif
}

HOST_DEVICE inline Tile load_tile(const Table<float>& plane, int x, int y) {
  prefetch_next_row(plane, x, y);
  Tile tile;
  UNROLL
  for (int row = 0; row < kTile; row++)
    tile.rows[row] = as_f32x4(plane.at(x * kTile, y * kTile + row));
  return tile;
}

HOST_DEVICE inline void store_tile(const Table<float>& plane, int x, int y, const Tile& tile) {
  prefetch_next_row(plane, x, y);
  UNROLL
  for (int row = 0; row < kTile; row++)
    as_f32x4(plane.at(x * kTile, y * kTile + row)) = tile.rows[row];
}

}  // namespace cudafilters::denoise
