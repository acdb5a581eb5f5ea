// Which part of which layer a thread block works on.
#pragma once

#include "kernels/core/cuda/launch.cuh"
#include "kernels/core/cuda/warp.cuh"
#include "kernels/denoise/bm3d/cuda/stages.h"

namespace cudafilters::denoise::bm3d::cuda {

constexpr int kMaxTileThreads = kMaxTileWarps * kWarpSize;

struct BlockIndex {
  int layer;
  int x, y, z;
};

// A grid for each layer, laid end to end along blockIdx.x.
class BlockGrid {
 public:
  template <typename GridOfLayer>
  BlockGrid(const Geometry& geometry, GridOfLayer grid_of) {
    for (int i = 0; i < geometry.layer_count; i++) {
      const dim3 grid = grid_of(geometry.layers[i]);
      layers_[i] = {size_, Divisor(grid.x), Divisor(grid.y)};
      size_ += grid.x * grid.y * grid.z;
    }
  }

  [[nodiscard]] unsigned size() const { return size_; }

  [[nodiscard]] __device__ BlockIndex index() const {
    static_assert(kMaxLayers == 2);
    const bool second = blockIdx.x >= layers_[1].first;
    const LayerGrid grid = second ? layers_[1] : layers_[0];
    const int number = blockIdx.x - grid.first;
    const int row = grid.columns.divide(number);
    const int z = grid.rows.divide(row);
    return {second, number - row * grid.columns.value, row - z * grid.rows.value, z};
  }

 private:
  // Division by multiplication. It is exact while dividend * value stays below 2^kShift.
  struct Divisor {
    static constexpr int kShift = 40;
    // No thread block takes less than a cell, of at least kCellSide pixels each way.
    static constexpr uint64_t kMostOnASide = kMaxImageSide / kCellSide;
    static_assert(kMaxChannels * kMostOnASide * kMostOnASide * kMostOnASide < uint64_t{1}
                                                                                  << kShift);

    int value;
    uint64_t reciprocal;

    explicit Divisor(int value = 1)
        : value(value), reciprocal((uint64_t{1} << kShift) / max(value, 1) + 1) {}
    [[nodiscard]] __device__ int divide(unsigned dividend) const {
      return dividend * reciprocal >> kShift;
    }
  };
  struct LayerGrid {
    unsigned first = UINT_MAX;
    Divisor columns{1}, rows{1};
  };

  LayerGrid layers_[kMaxLayers];
  unsigned size_ = 0;
};

// The pixels under the search windows of a thread block's cells.
struct Tile {
  int cell_x, cell_y;  // the first
  int x, y;
  int rows;  // that the windows reach, inside the picture

  __device__ Tile(const Layer& layer, const Tiling& tiling, const BlockIndex& block)
      : cell_x(block.x * tiling.cells_x),
        cell_y(layer.first_row + block.y * tiling.cells_y),
        x(layer.x.window_start(cell_x) & -kQuad),
        y(layer.y.window_start(cell_y)),
        rows(min(layer.y.extent(tiling.cells_y), layer.y.size - y)) {}
};

inline dim3 tile_grid(const Layer& layer, const Tiling& tiling, int depth) {
  return dim3(ceil_div(layer.x.cells, tiling.cells_x), ceil_div(layer.rows, tiling.cells_y), depth);
}

// Thread blocks are one warp wide.
__device__ inline int lane_index() { return threadIdx.x; }
__device__ inline int warp_index() { return threadIdx.y + threadIdx.z * blockDim.y; }
__device__ inline int warp_count() { return blockDim.y * blockDim.z; }

// Shares a tile's rows among the warps. Each warp has several loads in flight before it stores.
template <typename Load, typename Store>
__device__ void for_rows(int rows, Load load, Store store) {
  constexpr int kBatch = 6;
#pragma unroll 1
  for (int top = warp_index() * kBatch; top < rows; top += warp_count() * kBatch) {
    decltype(load(0)) values[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; i++) values[i] = load(min(top + i, rows - 1));
#pragma unroll
    for (int i = 0; i < kBatch; i++) {
      if (top + i < rows) store(top + i, values[i]);
    }
  }
}

}  // namespace cudafilters::denoise::bm3d::cuda
