// Filters the groups in tiles.
//
// A thread block takes a tile of one channel into shared memory. A warp takes one group at a time,
// which never leaves its registers, and aggregates the noise that it removes in the tile, with
// integer atomics. The tile is added to the frame's accumulator once, at the end.
#include "kernels/denoise/bm3d/cuda/group_filter.cuh"

namespace cudafilters::denoise::bm3d::cuda {
namespace {

// Two thread blocks share a multiprocessor's registers, so a kernel that needs more has fewer
// warps.
HOST_DEVICE constexpr int max_warps(Shrinker shrinker, int group_size, bool is_fixed) {
  if (group_size > kFewMatches) return kMaxTileWarps / 2;
  return shrinker == Shrinker::kLearned || is_fixed ? kMaxTileWarps * 3 / 4 : kMaxTileWarps;
}

// Planes of words, one after another: the numerator, pairs of corner weights, and each plane of
// samples. A word of samples holds those at x and at x + 4, so that one load gives a warp a block
// at any position.
struct SharedTile : TileShape {
  uint32_t* numerator;

  [[nodiscard]] __device__ uint32_t* weight_pairs() const { return numerator + pixels(); }
  [[nodiscard]] __device__ uint32_t* samples(int plane) const {
    return weight_pairs() + weights() / 2 + plane * pixels();
  }

  __device__ void clear_accumulator() const {
    auto* vector = reinterpret_cast<uint4*>(numerator) + warp_index() * kWarpSize + lane_index();
#pragma unroll 1
    for (; vector < reinterpret_cast<uint4*>(samples(0)); vector += warp_count() * kWarpSize) {
      *vector = {};
    }
  }
};

// Where the tile's weights start in the frame.
__device__ int weights_x(const Tile& tile) { return tile.x & -kWeightsPerVector; }

template <Shrinker kShrinker, bool kIsFixed>
__device__ void load_samples(const PitchedLayer& layer, const Sample* noisy, const Sample* pilot,
                             const Tile& tile, float sigma, const SharedTile& shared) {
  constexpr int kPlanes = GroupInput<kShrinker>::kPlanes;
  const GroupInput<kShrinker> input(sigma, 1);
  const int x = lane_index() * kQuad;
  if (x >= shared.pitch || tile.x + x >= layer.x.size) return;
  const int origin = tile.y * layer.pitch + tile.x + x;
  using Quads = std::array<std::array<uint2, 2>, kPlanes>;
  const auto load = [&](int y) {
    Quads quads;
#pragma unroll
    for (int plane = 0; plane < kPlanes; plane++) {
      const Sample* first = (plane == 0 ? noisy : pilot) + origin + y * layer.pitch;
      quads[plane] = {reinterpret_cast<const uint2*>(first)[0],
                      reinterpret_cast<const uint2*>(first)[1]};
    }
    return quads;
  };
  for_rows<6 / kPlanes>(tile.rows, load, [&](int y, const Quads& quads) {
    std::array<half2, kPlanes> words[kQuad];
#pragma unroll
    for (int i = 0; i < kQuad; i++) {
#pragma unroll
      for (int plane = 0; plane < kPlanes; plane++) {
        const auto& [left, right] = quads[plane];
        words[i][plane] = from_bits(__byte_perm(i < 2 ? left.x : left.y, i < 2 ? right.x : right.y,
                                                i % 2 == 0 ? 0x5410 : 0x7632));
      }
      if (!kIsFixed) words[i] = input(words[i].front(), words[i].back());
    }
#pragma unroll
    for (int plane = 0; plane < kPlanes; plane++) {
      *reinterpret_cast<uint4*>(shared.samples(plane) + y * shared.pitch + x) = {
          to_bits(words[0][plane]), to_bits(words[1][plane]), to_bits(words[2][plane]),
          to_bits(words[3][plane])};
    }
  });
}

// Adds rows of words to the frame's, all of them whole 16-byte vectors. From sm_90 the copy engine
// does it, a row for each thread.
__device__ void add_rows(const uint32_t* from, int pitch, int rows, uint32_t* to, int frame_pitch,
                         int columns) {
  columns = min(columns, pitch);
#if __CUDA_ARCH__ >= 900
  for (int y = lane_index() * warp_count() + warp_index(); y < rows;
       y += kWarpSize * warp_count()) {
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], %2;" ::"l"(
                     to + y * frame_pitch),
                 "r"(static_cast<uint32_t>(__cvta_generic_to_shared(from + y * pitch))),
                 "r"(columns * 4)
                 : "memory");
  }
#else
  for (int x = lane_index(); x < columns; x += kWarpSize) {
#pragma unroll 4
    for (int y = warp_index(); y < rows; y += warp_count()) {
      atomicAdd(to + y * frame_pitch + x, from[y * pitch + x]);
    }
  }
#endif
}

__device__ void add_to_frame(const SharedTile& shared, const PitchedLayer& layer, const Tile& tile,
                             const Accumulator<TiledPrecision>& accumulator) {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  __syncthreads();
  const int row = tile.y * layer.pitch;
  add_rows(shared.numerator, shared.pitch, tile.rows,
           reinterpret_cast<uint32_t*>(accumulator.numerator) + row + tile.x, layer.pitch,
           layer.pitch - tile.x);
  add_rows(shared.weight_pairs(), shared.weight_pitch() / 2, tile.rows - kBlock + 1,
           reinterpret_cast<uint32_t*>(accumulator.weights) + (row + weights_x(tile)) / 2,
           layer.pitch / 2, (layer.pitch - weights_x(tile)) / 2);
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
#endif
}

__device__ uint32_t& at_byte(uint32_t* plane, uint32_t offset) {
  return *reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(plane) + offset);
}

// Where a search window starts for this lane: in bytes among the samples, and as an index among the
// corner weights.
struct WindowStart {
  uint32_t samples, weights;
};

template <int kSize, typename Filter>
__device__ void filter_group(const Offset* group, WindowStart window, const SharedTile& shared,
                             const Filter& filter, float relative_sigma) {
  // A dot product turns an Offset into bytes, and picks it from its word, in one instruction.
  const uint32_t bytes_per_offset = sizeof(uint32_t) * (shared.pitch << 16 | 1);
  const uint32_t weights_per_offset = shared.weight_pitch() << 16 | 1;
  constexpr int kPerVector = sizeof(uint4) / sizeof(Offset);
  uint32_t at[round_up(kSize, kPerVector)];
#pragma unroll
  for (int first = 0; first < kSize; first += kPerVector) {
    const uint4 vector = __ldg(reinterpret_cast<const uint4*>(group + first));
    const uint32_t pairs[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (int i = 0; i < kPerVector; i += 2) {
      at[first + i] = __dp2a_lo(bytes_per_offset, pairs[i / 2], window.samples);
      at[first + i + 1] = __dp2a_hi(bytes_per_offset, pairs[i / 2], window.samples);
    }
  }

  const int weight = filter(
      relative_sigma,
      [&](int plane, int block) { return at_byte(shared.samples(plane), at[block]); },
      [&](int block, int left, int right) {
        uint32_t* sum = &at_byte(shared.numerator, at[block]);
        atomicAdd(sum, left);
        atomicAdd(sum + kLaneColumnGap, right);
      });
  if (lane_index() < Filter::kAggregated) {
    const uint32_t offset = __ldg(reinterpret_cast<const uint16_t*>(group) + lane_index());
    const uint32_t corner = __dp2a_lo(weights_per_offset, offset, window.weights);
    atomicAdd(shared.weight_pairs() + corner / 2, weight << corner % 2 * 16);
  }
}

template <Shrinker kShrinker, int kSize, bool kIsFixed, bool kMayVary>
__global__ __launch_bounds__(
    max_warps(kShrinker, kSize, kIsFixed) * kWarpSize,
    2) void filter_kernel(const __grid_constant__ Geometry geometry, const BlockGrid grid,
                          const __grid_constant__ FilterTiling tiling,
                          const __grid_constant__ FilterInput input,
                          const __grid_constant__ Groups groups,
                          const __grid_constant__ Accumulators<TiledPrecision> accumulators) {
  constexpr int kMatches = match_count(kSize);
  const BlockIndex block = grid.index();
  const PitchedLayer& layer = geometry.layers[block.layer];
  const int channel = layer.first_channel + block.z;
  const ChannelNoise& noise = input.noise[channel];
  const Tile tile(layer, tiling, block);
  extern __shared__ uint4 memory[];
  const SharedTile shared{tiling.shape, reinterpret_cast<uint32_t*>(memory)};
  shared.clear_accumulator();

  // A warp keeps to one column of cells, and takes a row of a cell at a time.
  const int cell_x = tile.cell_x + threadIdx.y;
  const int columns = min(kCellSide, layer.x.references - cell_x * kCellSide);
  const unsigned first_row = tile.cell_y * kCellSide + threadIdx.z;
  const int end_cell = min(tile.cell_y + tiling.cells_y, layer.first_row + layer.rows);
  const unsigned end_row = columns > 0 ? min(end_cell * kCellSide, layer.y.references) : 0;
  const auto groups_of = [&](unsigned row) {
    const unsigned group = layer.first_group(cell_x, row / kCellSide) + row % kCellSide * kCellSide;
    return groups[block.layer] + size_t{kMatches} * group;
  };

  await_previous_kernel();
  const float sigma = noise.sigma();
  if (sigma == 0) return;
  load_samples<kShrinker, kIsFixed>(layer, input.noisy[channel], input.pilot[channel], tile, sigma,
                                    shared);
  const GroupFilter<kShrinker, kSize, kIsFixed, kMayVary> filter(
      input.pass, noise, sigma, geometry.fixed_scale, layer.max_weight);
  __syncthreads();

  for (unsigned row = first_row; row < end_row; row += blockDim.z) {
    const uint32_t x = layer.x.window_start(cell_x);
    const uint32_t y = layer.y.window_start(row / kCellSide) - tile.y;
    const WindowStart window = {
        4 * ((y + lane_index() / 4) * shared.pitch + x - tile.x + lane_index() % 4),
        y * shared.weight_pitch() + x - weights_x(tile)};
    const Offset* group = groups_of(row);
#pragma unroll 1
    for (int column = 0; column < columns; column++, group += kMatches) {
      const int across = cell_x * kCellSide + column;
      if (kMayVary && noise.skips(layer.x, layer.y, across, row)) continue;
      const float relative_sigma =
          kMayVary ? noise.relative_sigma(layer.x.reference(across), layer.y.reference(row)) : 1;
      filter_group<kSize>(group, window, shared, filter, relative_sigma);
    }
  }
  add_to_frame(shared, layer, tile, accumulators[channel]);
}

auto kernel_for(const Geometry& geometry, Shrinker shrinker, bool varies) {
  return with_constants(shrinker, geometry.group_size,
                        [&]<Shrinker kShrinker, int kSize>(Constant<kShrinker, kSize>) {
                          if (geometry.fixed_scale > 0)
                            return &filter_kernel<kShrinker, kSize, true, true>;
                          return varies ? &filter_kernel<kShrinker, kSize, false, true>
                                        : &filter_kernel<kShrinker, kSize, false, false>;
                        });
}

}  // namespace

// The limit belongs to the kernel, which denoisers with other tiles share. So it is set to the
// maximum.
void configure_filter(const Geometry& geometry, Shrinker shrinker) {
  for (const bool varies : {false, true})
    allow_shared_memory(kernel_for(geometry, shrinker, varies),
                        current_limits().shared_bytes_per_block);
}

void filter(const Queue& queue, const Geometry& geometry, const FilterTiling& tiling,
            const FilterInput& input, const Groups& groups,
            const Accumulators<TiledPrecision>& accumulators) {
  const Shrinker shrinker = input.pass.shrinker;
  const BlockGrid grid(
      geometry, [&](const Layer& layer) { return tile_grid(layer, tiling, layer.channels); });
  // This takes as many warps as can each have the same number of rows.
  const int rows = tiling.cells_y * kCellSide;
  const int warps = max_warps(shrinker, geometry.group_size, geometry.fixed_scale > 0);
  const int rows_per_warp = max(tiling.min_warp_rows, ceil_div(rows, warps / tiling.cells_x));
  launch(queue, kernel_for(geometry, shrinker, input.noise[0].varies()), grid.size(),
         dim3(kWarpSize, tiling.cells_x, ceil_div(rows, rows_per_warp)),
         tiling.shape.filter_bytes(shrinker), geometry, grid, tiling, input, groups, accumulators);
}

}  // namespace cudafilters::denoise::bm3d::cuda
