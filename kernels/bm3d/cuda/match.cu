// Block matching on the tensor cores.
//
// A thread block takes a tile and a warp a cell. One integer matrix product correlates the cell's
// 16 references with 8 candidates in a row; adding the candidates' energies, worked out once for
// the tile, makes those ranking keys. Each lane keeps the best key of 8 classes for 2 references,
// and a sorting network across 4 lanes then picks the groups.
#include "kernels/bm3d/cuda/blocks.cuh"

namespace cudafilters::bm3d::gpu {
namespace {

using namespace cuda;

// A lane multiplies one quarter of a block: 4 rows of 4 pixels.
constexpr int kQuarter = kBlock / 2;
constexpr int kLaneClasses = 2 * kClassRows;
static_assert(kCellBlocks == 16 && kClassColumns == 8 && kGroup == 2 * kLaneClasses,
              "the shape of the matrix product");
static_assert(kColumnSkew % 2 == 0, "a lane's two keys stay an aligned pair");

// words[y][x] is the four guide samples from x on, so a block at any x is aligned words.
template <int kPitch, int kRows>
__device__ void load_words(const LayerWork& layer, const Tile& tile, uint32_t* words) {
  const int x = lane_index() * kQuad;
  if (x >= kPitch) return;
  const int rows = tile.x + x < layer.x.size ? tile.rows : 0;
  const int8_t* guide = layer.guide + tile.y * layer.pitch + tile.x + x;
  const auto load = [&](int y) {
    const auto* source = reinterpret_cast<const uint32_t*>(guide + y * layer.pitch);
    return y < rows ? uint2{source[0], source[1]} : uint2{};
  };
  for_rows(kRows, load, [&](int y, uint2 bytes) {
    *reinterpret_cast<uint4*>(words + y * kPitch + x) = {
        bytes.x, __funnelshift_r(bytes.x, bytes.y, 8), __funnelshift_r(bytes.x, bytes.y, 16),
        __funnelshift_r(bytes.x, bytes.y, 24)};
  });
}

// A thread runs down part of a column, taking each block's energy as a difference of running sums.
template <int kPitch, int kRows>
__device__ void compute_keys(const Layer& layer, const Tile& tile, const uint32_t* words,
                             uint32_t* keys) {
  constexpr int kColumns = kPitch - kBlock + 1;
  constexpr int kParts = 4;
  constexpr int kPartRows = (kRows - kBlock + 1) / kParts;
  static_assert(kParts * kPartRows == kRows - kBlock + 1);
  for (unsigned task = warp_index() * kWarpSize + lane_index(); task < kColumns * kParts;
       task += warp_count() * kWarpSize) {
    const int x = task % kColumns;
    const int top = task / kColumns * kPartRows;
    const int rows_inside =
        tile.x + x < layer.x.positions() ? layer.y.positions() - tile.y - top : 0;
    int running[kPartRows + kBlock] = {0};
#pragma unroll
    for (int i = 0; i < kPartRows + kBlock - 1; i++) {
      const int left = words[(top + i) * kPitch + x];
      const int right = words[(top + i) * kPitch + x + kQuarter];
      running[i + 1] = __dp4a(left, left, __dp4a(right, right, running[i]));
    }
#pragma unroll
    for (int y = 0; y < kPartRows; y++) {
      keys[(top + y) * kPitch + x] = candidate_key(running[y + kBlock] - running[y], tile.x + x,
                                                   tile.y + top + y, y < rows_inside);
    }
  }
}

// The best keys of a lane's classes, two columns in each class row.
using ClassKeys = uint32_t[kLaneClasses];

// A reference block's own class is won from the start.
__device__ void seed(ClassKeys& best, int x, int y, int window_x, int window_y) {
  const int column = class_column(x - window_x, y - window_y) - lane_index() % 4 * 2;
  const int own =
      column == 0 || column == 1 ? class_row(x - window_x, y - window_y) * 2 + column : -1;
#pragma unroll
  for (int i = 0; i < kLaneClasses; i++) best[i] = i == own ? position_key(x, y) : UINT_MAX;
}

// `words` points at this lane's quarter of the window's first block, `keys` at that block's key.
template <int kPitch>
__device__ void scan_window(const BytePair (&references)[kQuarter], const uint32_t* words,
                            const uint32_t* keys, ClassKeys& top, ClassKeys& bottom) {
#pragma unroll 1
  for (int band = 0; band < kPatches; band++) {
    // Lanes keep their class column, so the skew decides which candidate they load.
    const int skew = band * kColumnSkew;
    const uint32_t* band_words = words + band * kPatch * kPitch + (lane_index() / 4 - skew & 7);
    const uint32_t* band_keys = keys + band * kPatch * kPitch + (lane_index() % 4 * 2 - skew & 7);
#pragma unroll
    for (int x = 0; x < kWindow; x += kPatch) {
      uint32_t column[kPatch + kQuarter - 1];
#pragma unroll
      for (int y = 0; y < kPatch + kQuarter - 1; y++) column[y] = band_words[y * kPitch + x];
#pragma unroll
      for (int y = 0; y < kPatch; y++) {
        int4 correlation = {};
        // The wide product takes aligned pairs of registers, which odd rows would have to copy.
        if (y % 2 == 0) {
          multiply_two_add(references[0], column[y], references[1], column[y + 1], correlation);
          multiply_two_add(references[2], column[y + 2], references[3], column[y + 3], correlation);
        } else {
#pragma unroll
          for (int i = 0; i < kQuarter; i++)
            multiply_add(references[i], column[y + i], correlation);
        }
        const uint2 key = *reinterpret_cast<const uint2*>(band_keys + y * kPitch + x);
        const int i = class_row(x, y) * 2;
        top[i] = min(top[i], key.x + correlation.x * kKeyPerCorrelation);
        top[i + 1] = min(top[i + 1], key.y + correlation.y * kKeyPerCorrelation);
        bottom[i] = min(bottom[i], key.x + correlation.z * kKeyPerCorrelation);
        bottom[i + 1] = min(bottom[i + 1], key.y + correlation.w * kKeyPerCorrelation);
      }
    }
  }
}

__device__ void order(uint32_t& low, uint32_t& high) {
  const uint32_t least = min(low, high);
  high = max(low, high);
  low = least;
}

// Batcher's odd-even merge sort.
__device__ void sort(uint32_t (&keys)[kGroup]) {
  constexpr int kLevels = 4;
  static_assert(1 << kLevels == kGroup);
#pragma unroll
  for (int level = 0; level < kLevels; level++) {
#pragma unroll
    for (int stage = kLevels - 1; stage >= 0; stage--) {
      const int run = 2 << level;
      const int distance = 1 << stage;
#pragma unroll
      for (int i = 0; i < kGroup; i++) {
        const bool leads = ((i & distance) == 0) == (stage == level);
        if (stage <= level && leads && i % run + distance < run) order(keys[i], keys[i + distance]);
      }
    }
  }
}

// Four lanes hold the classes of two references. Odd lanes end up with the bottom reference; of
// each two lanes with the same one, the first gets the better half of its group, in order.
__device__ void select_group(const ClassKeys& top, const ClassKeys& bottom, ClassKeys& half_group) {
  const bool odd = lane_index() & 1;
  uint32_t keys[kGroup];
#pragma unroll
  for (int i = 0; i < kLaneClasses; i++) {
    keys[i] = odd ? bottom[i] : top[i];
    keys[kLaneClasses + i] = __shfl_xor_sync(kAllLanes, odd ? top[i] : bottom[i], 1);
  }
  sort(keys);

  // The lesser of one sorted run and another reversed is the best 16 of both, as a bitonic run.
  // Each lane makes one half of that, and the second lane's half is reversed.
  const bool second = lane_index() & 2;
  uint32_t best[kLaneClasses];
#pragma unroll
  for (int i = 0; i < kLaneClasses; i++) {
    best[i] = min(keys[i], __shfl_xor_sync(kAllLanes, keys[kGroup - 1 - i], 2));
  }
#pragma unroll
  for (int i = 0; i < kLaneClasses; i++) {
    const uint32_t other = __shfl_xor_sync(kAllLanes, best[kLaneClasses - 1 - i], 2);
    half_group[i] = second ? max(best[i], other) : min(best[i], other);
  }
#pragma unroll
  for (int distance = kLaneClasses / 2; distance > 0; distance /= 2) {
#pragma unroll
    for (int i = 0; i < kLaneClasses; i++) {
      if ((i & distance) == 0) order(half_group[i], half_group[i + distance]);
    }
  }
}

template <int kPitch, int kRows>
__global__ __launch_bounds__(kMaxTileThreads,
                             2) void match_kernel(const __grid_constant__ Work work,
                                                  const BlockGrid grid, const Tiling tiling) {
  extern __shared__ uint4 shared[];
  uint32_t* words = reinterpret_cast<uint32_t*>(shared);
  uint32_t* keys = words + kPitch * kRows;
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const Tile tile(layer, tiling, place);

  await_previous_kernel();
  load_words<kPitch, kRows>(layer, tile, words);
  __syncthreads();
  compute_keys<kPitch, kRows>(layer, tile, words, keys);
  __syncthreads();

  const int cell_x = tile.cell_x + threadIdx.y;
  const int cell_y = tile.cell_y + threadIdx.z;
  if (cell_x >= layer.x.cells || cell_y >= layer.y.cells) return;
  const int window_x = layer.x.window(cell_x);
  const int window_y = layer.y.window(cell_y);
  const auto index = [&](int x, int y) { return (y - tile.y) * kPitch + x - tile.x; };

  // Row r of lanes holds references r and r + 8 of the cell.
  const int lane = lane_index();
  const int reference = lane / 4;
  const int x = layer.x.reference(cell_x * kCellSide + reference % kCellSide);
  const int top_y = layer.y.reference(cell_y * kCellSide + reference / kCellSide);
  const int bottom_y =
      layer.y.reference(cell_y * kCellSide + reference / kCellSide + kCellSide / 2);
  const uint32_t* quarter = words + (lane / 2 % 2 * kPitch + lane % 2) * kQuarter;
  BytePair references[kQuarter];
#pragma unroll
  for (int i = 0; i < kQuarter; i++) {
    references[i] = {quarter[index(x, top_y + i)], quarter[index(x, bottom_y + i)]};
  }

  ClassKeys top, bottom, half_group;
  seed(top, x, top_y, window_x, window_y);
  seed(bottom, x, bottom_y, window_x, window_y);
  scan_window<kPitch>(references, quarter + index(window_x, window_y),
                      keys + index(window_x, window_y), top, bottom);
  select_group(top, bottom, half_group);

  struct alignas(16) HalfGroup {
    Offset blocks[kLaneClasses];
  } offsets;
#pragma unroll
  for (int i = 0; i < kLaneClasses; i++) {
    offsets.blocks[i] = key_offset(half_group[i], window_x, window_y);
  }
  Group* group = layer.groups + (cell_y * layer.x.cells + cell_x) * kCellBlocks + reference +
                 lane % 2 * (kCellBlocks / 2);
  reinterpret_cast<HalfGroup*>(group)[lane / 2 % 2] = offsets;
}

auto kernels() {
  return for_tile_shapes(
      []<int kPitch, int kRows>(ShapeTag<kPitch, kRows>) { return &match_kernel<kPitch, kRows>; });
}

}  // namespace

void configure_match(const Tiling& tiling) {
  allow_shared_memory(kernels()[tiling.shape], kTileShapes[tiling.shape].match_bytes());
}

void match(const Queue& queue, const Work& work, const Tiling& tiling) {
  const BlockGrid grid(work, [&](const Layer& layer) { return tile_grid(layer, tiling, 1); });
  launch(queue, kernels()[tiling.shape], grid.size(),
         dim3(kWarpSize, tiling.cells_x, tiling.cells_y), kTileShapes[tiling.shape].match_bytes(),
         work, grid, tiling);
}

}  // namespace cudafilters::bm3d::gpu
