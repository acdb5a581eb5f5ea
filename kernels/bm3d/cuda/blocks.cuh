// Which part of which layer a thread block works on.
#pragma once

#include <utility>

#include "kernels/bm3d/cuda/stages.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"

namespace cudafilters::bm3d::gpu {

constexpr int kMaxTileThreads = kMaxTileWarps * cuda::kWarpSize;

struct Place {
  int layer;
  int x, y, z;
};

// A grid for each layer, laid end to end along blockIdx.x.
class BlockGrid {
 public:
  template <typename GridOfLayer>
  BlockGrid(const Work& work, GridOfLayer grid_of) {
    for (int i = 0; i < work.layer_count; i++) {
      const dim3 grid = grid_of(work.layers[i]);
      layers_[i] = {size_, Divisor(grid.x), Divisor(grid.y)};
      size_ += grid.x * grid.y * grid.z;
    }
  }

  [[nodiscard]] unsigned size() const { return size_; }

  [[nodiscard]] __device__ Place place() const {
    static_assert(kMaxLayers == 2);
    const bool second = blockIdx.x >= layers_[1].first;
    const LayerGrid grid = second ? layers_[1] : layers_[0];
    const int index = blockIdx.x - grid.first;
    const int row = grid.columns.divide(index);
    const int z = grid.rows.divide(row);
    return {second, index - row * grid.columns.value, row - z * grid.rows.value, z};
  }

 private:
  // Division by multiplication, exact while dividend * value stays below 2^31.
  struct Divisor {
    int value;
    uint32_t reciprocal;

    explicit Divisor(int value = 1) : value(value), reciprocal((1U << 31) / value + 1) {}
    [[nodiscard]] __device__ int divide(int dividend) const {
      return __umulhi(2 * dividend, reciprocal);
    }
  };
  struct LayerGrid {
    unsigned first = UINT_MAX;
    Divisor columns{1}, rows{1};
  };

  LayerGrid layers_[kMaxLayers];
  unsigned size_ = 0;
};

// The pixels under a block's search windows.
struct Tile {
  int cell_x, cell_y;  // the first
  int x, y;
  int rows;  // that the windows reach, inside the picture

  __device__ Tile(const Layer& layer, const Tiling& tiling, const Place& place)
      : cell_x(place.x * tiling.cells_x),
        cell_y(place.y * tiling.cells_y),
        x(layer.x.window(cell_x) & -kQuad),
        y(layer.y.window(cell_y)),
        rows(min(layer.y.extent(tiling.cells_y), layer.y.size - y)) {}
};

inline dim3 tile_grid(const Layer& layer, const Tiling& tiling, int depth) {
  return dim3(ceil_div(layer.x.cells, tiling.cells_x), ceil_div(layer.y.cells, tiling.cells_y),
              depth);
}

template <int kPitch, int kRows>
struct ShapeTag {};

template <typename Instantiate, size_t... kShape>
auto for_tile_shapes(Instantiate instantiate, std::index_sequence<kShape...>) {
  static_assert((kTileShapes[kShape].is_valid() && ...));
  return std::array{
      instantiate(ShapeTag<kTileShapes[kShape].pitch, kTileShapes[kShape].rows>())...};
}

// An instance of a kernel template for each of kTileShapes.
template <typename Instantiate>
auto for_tile_shapes(Instantiate instantiate) {
  return for_tile_shapes(instantiate, std::make_index_sequence<kTileShapes.size()>());
}

// Blocks are a warp wide.
__device__ inline int lane_index() { return threadIdx.x; }
__device__ inline int warp_index() { return threadIdx.y + threadIdx.z * blockDim.y; }
__device__ inline int warp_count() { return blockDim.y * blockDim.z; }

// Shares a tile's rows among the warps, each of which has several loads in flight before it stores.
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

}  // namespace cudafilters::bm3d::gpu
