// Filters the groups in tiles.
//
// A thread block takes a tile of one channel into shared memory, and lists the groups that are not
// left out. A warp takes one of them at a time, which never leaves its registers, and aggregates
// the noise that it removes in the tile, with integer atomics. The tile is added to the frame's
// numerator once, at the end. Few corners get a weight, so weights go straight to global memory.
#include "kernels/denoise/bm3d/cuda/group_filter.cuh"

namespace cudafilters::denoise::bm3d::cuda {
namespace {

// The most warps on a multiprocessor. A kernel that needs more registers gets fewer warps.
HOST_DEVICE constexpr int max_warps(Shrinker shrinker, int group_size, bool is_fixed) {
  if (group_size > kFewMatches) return kMaxTileWarps;
  if (shrinker == Shrinker::kLearned) return kMaxTileWarps * 5 / 4;
  return is_fixed ? kMaxTileWarps * 3 / 2 : kMaxTileWarps * 2;
}

// Planes of words, one after another: the numerator, and each plane of samples. A word of samples
// holds those at x and at x + 4, so that one load gives a warp a block at any position. The list of
// groups comes before them.
struct SharedTile : TileShape {
  ListedGroup* groups;
  uint32_t* numerator;

  __device__ SharedTile(const FilterTiling& tiling, uint4* memory)
      : TileShape(tiling.shape),
        groups(reinterpret_cast<ListedGroup*>(memory + 1)),
        numerator(reinterpret_cast<uint32_t*>(groups + tiling.cells() * kCellBlocks)) {}

  [[nodiscard]] __device__ int& group_count() const { return reinterpret_cast<int*>(groups)[-1]; }
  [[nodiscard]] __device__ uint32_t* samples(int plane) const {
    return numerator + (1 + plane) * pixels();
  }

  __device__ void clear() const {
    auto* vector = reinterpret_cast<uint4*>(numerator) + warp_index() * kWarpSize + lane_index();
#pragma unroll 1
    for (; vector < reinterpret_cast<uint4*>(samples(0)); vector += warp_count() * kWarpSize) {
      *vector = {};
    }
    if (warp_index() == 0 && lane_index() == 0) group_count() = 0;
  }
};

// A few rows of the tile on their way to shared memory, with a quad of each in every lane.
template <Shrinker kShrinker, bool kIsFixed>
class SampleRows {
 public:
  static constexpr int kRows = 6;

  // This only starts the loads, so other work can hide their latency.
  __device__ SampleRows(const PitchedLayer& layer, const Tile& tile, const SharedTile& shared,
                        const Sample* noisy, const Sample* pilot, int top)
      : top_(top), rows_(tile.rows - top) {
    const int x = lane_index() * kQuad;
    const bool is_inside = x < shared.pitch && tile.x + x < layer.x.size;
#pragma unroll
    for (int y = 0; y < kRows; y++) {
      const int at = (tile.y + top + y) * layer.pitch + tile.x + x;
#pragma unroll
      for (int plane = 0; plane < kPlanes; plane++) {
        const auto* quad = reinterpret_cast<const uint2*>((plane == 0 ? noisy : pilot) + at);
        quads_[y][plane] = is_inside && y < rows_ ? *quad : uint2{};
      }
    }
  }

  __device__ void store(const GroupInput<kShrinker>& input, const SharedTile& shared) const {
    const int x = lane_index() * kQuad;
#pragma unroll
    for (int y = 0; y < kRows; y++) {
      Halves low = halves(y, &uint2::x);
      Halves high = halves(y, &uint2::y);
      if (!kIsFixed) {
        low = input(low.front(), low.back());
        high = input(high.front(), high.back());
      }
#pragma unroll
      for (int plane = 0; plane < kPlanes; plane++) {
        const uint2 first = with_next_quad(low[plane]);
        const uint2 second = with_next_quad(high[plane]);
        if (x >= shared.pitch || y >= rows_) continue;
        *reinterpret_cast<uint4*>(shared.samples(plane) + (top_ + y) * shared.pitch + x) = {
            first.x, first.y, second.x, second.y};
      }
    }
  }

 private:
  static constexpr int kPlanes = GroupInput<kShrinker>::kPlanes;
  using Halves = typename GroupInput<kShrinker>::Halves;

  [[nodiscard]] __device__ Halves halves(int y, uint32_t uint2::*pair) const {
    Halves own;
#pragma unroll
    for (int plane = 0; plane < kPlanes; plane++) own[plane] = from_bits(quads_[y][plane].*pair);
    return own;
  }

  // Joins each of two samples with the one a quad to its right.
  __device__ static uint2 with_next_quad(half2 pair) {
    const uint32_t next = __shfl_down_sync(kAllLanes, to_bits(pair), 1);
    return {__byte_perm(to_bits(pair), next, 0x5410), __byte_perm(to_bits(pair), next, 0x7632)};
  }

  int top_, rows_;
  uint2 quads_[kRows][kPlanes];
};

// From sm_90 the copy engine adds the rows, which are whole 16-byte vectors, one for each thread.
__device__ void add_to_frame(const SharedTile& shared, const PitchedLayer& layer, const Tile& tile,
                             int32_t* numerator) {
  const uint32_t* from = shared.numerator;
  uint32_t* to = reinterpret_cast<uint32_t*>(numerator) + tile.y * layer.pitch + tile.x;
  const int columns = min(layer.pitch - tile.x, shared.pitch);
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  for (int y = lane_index() * warp_count() + warp_index(); y < tile.rows;
       y += kWarpSize * warp_count()) {
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], %2;" ::"l"(
                     to + y * layer.pitch),
                 "r"(static_cast<uint32_t>(__cvta_generic_to_shared(from + y * shared.pitch))),
                 "r"(columns * 4)
                 : "memory");
  }
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
#else
  __syncthreads();
  for (int x = lane_index(); x < columns; x += kWarpSize) {
#pragma unroll 4
    for (int y = warp_index(); y < tile.rows; y += warp_count())
      atomicAdd(to + y * layer.pitch + x, from[y * shared.pitch + x]);
  }
#endif
}

__device__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

__device__ uint32_t& at_byte(uint32_t* plane, uint32_t offset) {
  return *reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(plane) + offset);
}

// Each thread looks at one group. Their order in the list does not matter, because all sums are
// integers.
template <int kSize, bool kMayVary>
__device__ void list_groups(const PitchedLayer& layer, const Tiling& tiling, const Tile& tile,
                            const ChannelNoise& noise, const Offset* groups,
                            const SharedTile& shared) {
  for (int first = warp_index() * kWarpSize; first < tiling.cells() * kCellBlocks;
       first += warp_count() * kWarpSize) {
    const unsigned i = first + lane_index();
    const int cell_x = tile.cell_x + i / kCellBlocks % tiling.cells_x;
    const int cell_y = tile.cell_y + i / kCellBlocks / tiling.cells_x;
    const int column = cell_x * kCellSide + i % kCellSide;
    const int row = cell_y * kCellSide + i / kCellSide % kCellSide;
    const float relative_sigma =
        kMayVary ? noise.relative_sigma(layer.x.reference(column), layer.y.reference(row)) : 1;
    const bool is_wanted =
        cell_y < min(tile.cell_y + tiling.cells_y, layer.first_row + layer.rows) &&
        column < layer.x.references && row < layer.y.references &&
        !(kMayVary && noise.skips(layer.x, layer.y, column, row));
    if (!is_wanted) continue;
    const bool is_settled = kMayVary && noise.has_settled(layer.x, layer.y, column, row);
    const uint32_t number = layer.first_group(cell_x, cell_y) + i % kCellBlocks;
    // A warp would otherwise wait for memory at the start of each group.
    prefetch(groups + size_t{match_count(kSize)} * number);
    const uint32_t x = layer.x.window_start(cell_x);
    const uint32_t y = layer.y.window_start(cell_y);
    shared.groups[atomicAdd(&shared.group_count(), 1)] = {
        number, is_settled, 4 * ((y - tile.y) * shared.pitch + x - tile.x), y * layer.pitch + x,
        relative_sigma};
  }
}

template <Shrinker kShrinker, int kSize, typename Filter>
__device__ void filter_group(const Offset* groups, const ListedGroup listed,
                             const SharedTile& shared, const Filter& filter, int pitch,
                             uint16_t* weights) {
  const Offset* group = groups + size_t{match_count(kSize)} * listed.number;
  const uint32_t window = listed.samples + 4 * (lane_index() / 4 * shared.pitch + lane_index() % 4);
  // A dot product turns an Offset into bytes, and picks it from its word, in one instruction.
  const uint32_t bytes_per_offset = sizeof(uint32_t) * (shared.pitch << 16 | 1);
  const uint32_t weights_per_offset = pitch << 16 | 1;
  constexpr int kPerVector = sizeof(uint4) / sizeof(Offset);
  uint32_t at[round_up(kSize, kPerVector)];
#pragma unroll
  for (int first = 0; first < kSize; first += kPerVector) {
    const uint4 vector = __ldg(reinterpret_cast<const uint4*>(group + first));
    const uint32_t pairs[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (int i = 0; i < kPerVector; i += 2) {
      at[first + i] = __dp2a_lo(bytes_per_offset, pairs[i / 2], window);
      at[first + i + 1] = __dp2a_hi(bytes_per_offset, pairs[i / 2], window);
    }
  }

  const int weight = filter.template apply<kSize>(
      listed.relative_sigma,
      [&](int plane, int block) { return at_byte(shared.samples(plane), at[block]); },
      [&](int block, int left, int right) {
        uint32_t* sum = &at_byte(shared.numerator, at[block]);
        atomicAdd(sum, left);
        atomicAdd(sum + kLaneColumnGap, right);
      });
  if (lane_index() < aggregated_blocks(kShrinker, kSize)) {
    const uint32_t offset = __ldg(reinterpret_cast<const uint16_t*>(group) + lane_index());
    // There is no atomic addition of 16 bits.
    const uint32_t corner = __dp2a_lo(weights_per_offset, offset, listed.weights);
    atomicAdd(reinterpret_cast<uint32_t*>(weights) + corner / 2, weight << corner % 2 * 16);
  }
}

template <Shrinker kShrinker, int kSize, bool kIsFixed, bool kMayVary>
__global__ __launch_bounds__(
    max_warps(kShrinker, kSize, kIsFixed) * kWarpSize,
    1) void filter_kernel(const __grid_constant__ Geometry geometry, const BlockGrid grid,
                          const __grid_constant__ FilterTiling tiling,
                          const __grid_constant__ FilterInput input,
                          const __grid_constant__ Groups groups,
                          const __grid_constant__ Accumulators<TiledPrecision> accumulators) {
  const BlockIndex block = grid.index();
  const PitchedLayer& layer = geometry.layers[block.layer];
  const int channel = layer.first_channel + block.z;
  const ChannelNoise& noise = input.noise[channel];
  const Tile tile(layer, tiling, block);
  extern __shared__ uint4 memory[];
  const SharedTile shared(tiling, memory);
  shared.clear();
  __syncthreads();

  await_previous_kernel();
  using Rows = SampleRows<kShrinker, kIsFixed>;
  const auto load_rows = [&](int top) {
    return Rows(layer, tile, shared, input.noisy[channel], input.pilot[channel], top);
  };
  const Rows first_rows = load_rows(warp_index() * Rows::kRows);
  const float sigma = noise.sigma();
  list_groups<kSize, kMayVary>(layer, tiling, tile, noise, groups[block.layer], shared);
  if (sigma == 0) return;
  const GroupInput<kShrinker> scaling(sigma, 1);
  first_rows.store(scaling, shared);
#pragma unroll 1
  for (int top = (warp_index() + warp_count()) * Rows::kRows; top < tile.rows;
       top += warp_count() * Rows::kRows)
    load_rows(top).store(scaling, shared);
  const GroupFilter<kShrinker, kIsFixed, kMayVary> filter(input.pass, noise, sigma,
                                                          geometry.fixed_scale, layer.max_weight);
  __syncthreads();

  const int count = shared.group_count();
#pragma unroll 1
  for (int i = warp_index(); i < count; i += warp_count()) {
    const ListedGroup listed = shared.groups[i];
    if constexpr (kMayVary && kSize == tuning::kGroupSize && kShrinker != Shrinker::kLearned) {
      if (listed.is_settled) {
        filter_group<kShrinker, tuning::kSettledGroupSize>(groups[block.layer], listed, shared,
                                                           filter, layer.pitch,
                                                           accumulators[channel].weights);
        continue;
      }
    }
    filter_group<kShrinker, kSize>(groups[block.layer], listed, shared, filter, layer.pitch,
                                   accumulators[channel].weights);
  }
  add_to_frame(shared, layer, tile, accumulators[channel].numerator);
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
  // This takes as many warps as can each have the same number of groups.
  const int count = tiling.cells() * kCellBlocks;
  const int warps = max_warps(shrinker, geometry.group_size, geometry.fixed_scale > 0) /
                    tiling.blocks_per_multiprocessor;
  const int groups_per_warp = max(tiling.min_warp_groups, ceil_div(count, warps));
  launch(queue, kernel_for(geometry, shrinker, input.noise[0].varies()), grid.size(),
         dim3(kWarpSize, ceil_div(count, groups_per_warp)),
         tiling.shape.filter_bytes(shrinker, tiling.cells()), geometry, grid, tiling, input, groups,
         accumulators);
}

}  // namespace cudafilters::denoise::bm3d::cuda
