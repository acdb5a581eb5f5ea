// Collaborative filtering and aggregation, for both passes.
//
// A thread block takes a tile of one channel into shared memory. A warp takes one group at a time,
// which never leaves its registers, and adds the noise that it removes to the tile's sums with
// integer atomics. The tile is added to the frame's sums once, at the end.
#include "kernels/bm3d/cuda/group.cuh"

namespace cudafilters::bm3d::gpu {
namespace {

using namespace cuda;

// A word of samples holds those at x and at x + 4, so that one load gives a warp a block at any
// position.
template <Pass kPass, int kPitch, int kRows>
struct SharedTile {
  static constexpr TileShape kShape{kPitch, kRows};

  NoiseSum sums[kShape.pixels()];
  uint32_t weight_pairs[kShape.weights() / 2];
  half2 samples[kPass == Pass::kWiener ? 2 : 1][kShape.pixels()];  // noisy, then the pilot

  __device__ void clear_sums_and_weights() {
    constexpr int kVectors = (sizeof(sums) + sizeof(weight_pairs)) / sizeof(uint4);
    static_assert(sizeof(SharedTile) == kShape.filter_bytes(kPass) &&
                  sizeof(weight_pairs) % sizeof(uint4) == 0);
#pragma unroll 1
    for (int i = warp_index() * kWarpSize + lane_index(); i < kVectors;
         i += warp_count() * kWarpSize) {
      reinterpret_cast<uint4*>(this)[i] = {};
    }
  }
};

// Where the tile's weights start in the frame.
__device__ int weights_x(const Tile& tile) { return tile.x & -kWeightsPerVector; }

template <int kPitch, typename Convert>
__device__ void load_samples(const half* plane, const LayerWork& layer, const Tile& tile,
                             half2* words, Convert convert) {
  const int x = lane_index() * kQuad;
  if (x >= kPitch || tile.x + x >= layer.x.size) return;
  plane += tile.y * layer.pitch + tile.x + x;
  const auto load = [&](int y) {
    const auto* source = reinterpret_cast<const uint2*>(plane + y * layer.pitch);
    return std::array{source[0], source[1]};
  };
  for_rows(tile.rows, load, [&](int y, const std::array<uint2, 2>& quads) {
    const auto& [left, right] = quads;
    const auto word = [&](uint32_t a, uint32_t b, int selector) {
      return to_bits(convert(from_bits(__byte_perm(a, b, selector))));
    };
    *reinterpret_cast<uint4*>(words + y * kPitch + x) = {
        word(left.x, right.x, 0x5410), word(left.x, right.x, 0x7632), word(left.y, right.y, 0x5410),
        word(left.y, right.y, 0x7632)};
  });
}

// Adds rows of words to the frame's, all of them whole 16-byte vectors. From sm_90 the copy engine
// does it, a row for each thread.
template <int kPitch>
__device__ void add_rows(const void* tile, int rows, void* frame, int frame_pitch, int columns) {
  const auto* from = static_cast<const uint32_t*>(tile);
  auto* to = static_cast<uint32_t*>(frame);
  columns = min(columns, kPitch);
#if __CUDA_ARCH__ >= 900
  for (int y = lane_index() * warp_count() + warp_index(); y < rows;
       y += kWarpSize * warp_count()) {
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], %2;" ::"l"(
                     to + y * frame_pitch),
                 "r"(static_cast<uint32_t>(__cvta_generic_to_shared(from + y * kPitch))),
                 "r"(columns * 4)
                 : "memory");
  }
#else
  for (int x = lane_index(); x < columns; x += kWarpSize) {
#pragma unroll 4
    for (int y = warp_index(); y < rows; y += warp_count()) {
      atomicAdd(to + y * frame_pitch + x, from[y * kPitch + x]);
    }
  }
#endif
}

template <Pass kPass, int kPitch, int kRows>
__device__ void add_to_frame(const SharedTile<kPass, kPitch, kRows>& shared, const LayerWork& layer,
                             const ChannelWork& channel, const Tile& tile) {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  __syncthreads();
  const int row = tile.y * layer.pitch;
  add_rows<kPitch>(shared.sums, tile.rows, channel.sums + row + tile.x, layer.pitch,
                   layer.pitch - tile.x);
  add_rows<TileShape{kPitch, kRows}.weight_pitch() / 2>(
      shared.weight_pairs, tile.rows - kBlock + 1, channel.weights + row + weights_x(tile),
      layer.pitch / 2, (layer.pitch - weights_x(tile)) / 2);
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
#endif
}

template <typename T>
__device__ T& at_byte(T* plane, uint32_t offset) {
  return *reinterpret_cast<T*>(reinterpret_cast<char*>(plane) + offset);
}

// Where a lane finds the start of a window: its samples in bytes, its corner weights by index.
struct WindowStart {
  uint32_t samples, weights;
};

template <Pass kPass, int kPitch, int kRows>
__device__ void filter_group(const Group* group, WindowStart window,
                             SharedTile<kPass, kPitch, kRows>& shared,
                             const GroupTransform& transform, half2 threshold) {
  const int lane = lane_index();
  // A dot product turns an Offset into bytes, and picks it from its word, in one instruction.
  constexpr uint32_t kBytesPerOffset = sizeof(half2) * (kPitch << 16 | 1);
  constexpr uint32_t kWeightsPerOffset = TileShape{kPitch, kRows}.weight_pitch() << 16 | 1;
  const uint4 first = __ldg(reinterpret_cast<const uint4*>(group));
  const uint4 second = __ldg(reinterpret_cast<const uint4*>(group) + 1);
  const uint32_t offsets[] = {first.x,  first.y,  first.z,  first.w,
                              second.x, second.y, second.z, second.w};
  uint32_t at[kGroup];
#pragma unroll
  for (int i = 0; i < kGroup; i += 2) {
    at[i] = __dp2a_lo(kBytesPerOffset, offsets[i / 2], window.samples);
    at[i + 1] = __dp2a_hi(kBytesPerOffset, offsets[i / 2], window.samples);
  }
  const auto load_spectrum = [&](half2* plane, Blocks& spectrum) {
#pragma unroll
    for (int i = 0; i < kGroup; i++) spectrum[i] = at_byte(plane, at[i]);
    transform.forward(spectrum);
  };

  Blocks spectrum;
  float kept;
  if constexpr (kPass == Pass::kWiener) {
    Blocks pilot;
    load_spectrum(shared.samples[1], pilot);
    load_spectrum(shared.samples[0], spectrum);
    kept = remove_by_pilot(spectrum, pilot);
  } else {
    load_spectrum(shared.samples[0], spectrum);
    kept = remove_below(spectrum, threshold);
  }

  const int weight = group_weight(kPass, kept);
  transform.inverse<kPass>(spectrum, weight, [&](int block, NoiseSum left, NoiseSum right) {
    NoiseSum* sum = &at_byte(shared.sums, at[block]);
    atomicAdd(sum, left);
    atomicAdd(sum + kLaneColumnGap, right);
  });
  if (lane < returned_blocks(kPass)) {
    const uint32_t offset = __ldg(reinterpret_cast<const uint16_t*>(group) + lane);
    const uint32_t corner = __dp2a_lo(kWeightsPerOffset, offset, window.weights);
    atomicAdd(shared.weight_pairs + corner / 2, weight << corner % 2 * 16);
  }
}

template <Pass kPass, int kPitch, int kRows>
__global__ __launch_bounds__(kMaxTileThreads,
                             2) void filter_kernel(const __grid_constant__ Work work,
                                                   const BlockGrid grid, const Tiling tiling,
                                                   const WarpMatrices* matrices) {
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const ChannelWork& channel = work.channels[layer.first_channel + place.z];
  const Tile tile(layer, tiling, place);
  extern __shared__ uint4 memory[];
  auto& shared = reinterpret_cast<SharedTile<kPass, kPitch, kRows>&>(memory[0]);
  shared.clear_sums_and_weights();

  // A warp keeps to one column of cells, and takes a row of a cell at a time.
  const int cell_x = tile.cell_x + threadIdx.y;
  const int columns = min(kCellSide, layer.x.references - cell_x * kCellSide);
  const unsigned first_row = tile.cell_y * kCellSide + threadIdx.z;
  const unsigned end_row =
      columns > 0 ? min((tile.cell_y + tiling.cells_y) * kCellSide, layer.y.references) : 0;
  const auto groups_of = [&](unsigned row) {
    return layer.groups + (row / kCellSide * layer.x.cells + cell_x) * kCellBlocks +
           row % kCellSide * kCellSide;
  };
  const auto prefetch_groups = [&](unsigned row) {
    if (row >= end_row) return;
    cuda::prefetch(groups_of(row) + lane_index() % kCellSide);
  };

  await_previous_kernel();
  const float sigma = channel.sigma();
  if (sigma == 0) return;
  load_samples<kPitch>(channel.noisy, layer, tile, shared.samples[0],
                       [](half2 word) { return word; });
  if constexpr (kPass == Pass::kWiener) {
    const half2 scale = __float2half2_rn(kPilotDeviation * rsqrtf(wiener_variance(sigma)));
    load_samples<kPitch>(channel.basic, layer, tile, shared.samples[1],
                         [&](half2 word) { return word * scale; });
  }
  const GroupTransform transform(*matrices, sigma);
  const half2 threshold = __float2half2_rn(hard_threshold(sigma));
  prefetch_groups(first_row);
  __syncthreads();

  for (unsigned row = first_row; row < end_row; row += blockDim.z) {
    prefetch_groups(row + blockDim.z);
    const uint32_t x = layer.x.window(cell_x);
    const uint32_t y = layer.y.window(row / kCellSide) - tile.y;
    const WindowStart window = {
        4 * ((y + lane_index() / 4) * kPitch + x - tile.x + lane_index() % 4),
        y * TileShape{kPitch, kRows}.weight_pitch() + x - weights_x(tile)};
    const Group* group = groups_of(row);
#pragma unroll 1
    for (int column = 0; column < columns; column++) {
      filter_group(group++, window, shared, transform, threshold);
    }
  }
  add_to_frame(shared, layer, channel, tile);
}

auto kernel_for(const Tiling& tiling, Pass pass) {
  return for_tile_shapes([&]<int kPitch, int kRows>(ShapeTag<kPitch, kRows>) {
    return pass == Pass::kWiener ? &filter_kernel<Pass::kWiener, kPitch, kRows>
                                 : &filter_kernel<Pass::kThreshold, kPitch, kRows>;
  })[tiling.shape];
}

}  // namespace

void configure_filter(const Tiling& tiling) {
  for (const Pass pass : {Pass::kThreshold, Pass::kWiener}) {
    allow_shared_memory(kernel_for(tiling, pass), kTileShapes[tiling.shape].filter_bytes(pass));
  }
}

void filter(const Queue& queue, const Work& work, const Tiling& tiling, Pass pass,
            const WarpMatrices* matrices) {
  const BlockGrid grid(
      work, [&](const Layer& layer) { return tile_grid(layer, tiling, layer.channels); });
  // As many warps as leave each the same number of rows.
  const int rows = tiling.cells_y * kCellSide;
  const int rows_per_warp = ceil_div(rows, kMaxTileWarps / tiling.cells_x);
  launch(queue, kernel_for(tiling, pass), grid.size(),
         dim3(kWarpSize, tiling.cells_x, ceil_div(rows, rows_per_warp)),
         kTileShapes[tiling.shape].filter_bytes(pass), work, grid, tiling, matrices);
}

}  // namespace cudafilters::bm3d::gpu
