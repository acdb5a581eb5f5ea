// Block matching on the tensor cores.
//
// A thread block takes a tile and a warp a cell. One integer matrix product correlates the cell's
// 16 references with 8 candidates in a row; adding the candidates' energies, worked out once for
// the tile, makes those ranking keys. Each lane keeps the best key of a quarter of the classes for
// 2 references, and a sorting network across 4 lanes then picks the groups.
#pragma once

#include "kernels/denoise/bm3d/cuda/blocks.cuh"

namespace cudafilters::denoise::bm3d::cuda {

// A lane multiplies one quarter of a block: 4 rows of 4 pixels.
constexpr int kQuarter = kBlock / 2;
static_assert(kCellBlocks == 16 && kClassColumns == 8, "the shape of the matrix product");
static_assert(kColumnSkew % 2 == 0, "a lane's two keys stay an aligned pair");

// words[y][x] is the four guide samples from x on, so a block at any x is aligned words.
template <int kPitch, int kRows>
__device__ void load_words(const PitchedLayer& layer, const int8_t* guide, const Tile& tile,
                           uint32_t* words) {
  const int x = lane_index() * kQuad;
  if (x >= kPitch) return;
  const int rows = tile.x + x < layer.x.size ? tile.rows : 0;
  const int8_t* first = guide + tile.y * layer.pitch + tile.x + x;
  // The padding after the last quad may hold bytes that would overflow a key.
  const bool has_next = tile.x + x + kQuad < layer.x.size;
  const auto load = [&](int y) {
    const auto* source = reinterpret_cast<const uint32_t*>(first + y * layer.pitch);
    return y < rows ? uint2{source[0], has_next ? source[1] : 0} : uint2{};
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
template <int kMatches>
using ClassKeys = std::array<uint32_t, kMatches / 2>;

// A reference block starts as the winner of its own class, so that it is always first in its group.
template <int kMatches>
__device__ ClassKeys<kMatches> seed(const Layer& layer, int x, int y, int window_x, int window_y) {
  const int across = x - window_x;
  const int down = y - window_y;
  const int column = class_column(across, down) - lane_index() % 4 * 2;
  const int own = layer.window_contains(across, down) && (column == 0 || column == 1)
                      ? class_row(across, down, kMatches) * 2 + column
                      : -1;
  ClassKeys<kMatches> best;
#pragma unroll
  for (int i = 0; i < kMatches / 2; i++) best[i] = i == own ? position_key(x, y) : UINT_MAX;
  return best;
}

// `words` points at this lane's quarter of the window's first block, `keys` at that block's key.
template <int kPitch, int kMatches, bool kIsPreset>
__device__ void scan_window(const BytePair (&references)[kQuarter], const uint32_t* words,
                            const uint32_t* keys, int width, int height, ClassKeys<kMatches>& top,
                            ClassKeys<kMatches>& bottom) {
#pragma unroll 1
  for (int band = 0; band < height; band += kSquare) {
    // Lanes keep their class column, so the skew decides which candidate they load.
    const int skew = band / kSquare * kColumnSkew;
    const int key_column = lane_index() % 4 * 2 - skew & 7;
    const uint32_t* band_words = words + band * kPitch + (lane_index() / 4 - skew & 7);
    const uint32_t* band_keys = keys + band * kPitch + key_column;
#pragma unroll
    for (int x = 0; x < kMaxWindow; x += kSquare) {
      if (x >= width) break;
      const int rows_inside = x + key_column < width ? height - band : 0;
      uint32_t column[kSquare + kQuarter - 1];
#pragma unroll
      for (int y = 0; y < kSquare + kQuarter - 1; y++) column[y] = band_words[y * kPitch + x];
#pragma unroll
      for (int y = 0; y < kSquare; y++) {
        int4 correlation = {};
        // The wide product takes aligned pairs of registers, which odd rows would have to copy.
        if (y % 2 == 0) {
          mma_m16n8k32(references[0], column[y], references[1], column[y + 1], correlation);
          mma_m16n8k32(references[2], column[y + 2], references[3], column[y + 3], correlation);
        } else {
#pragma unroll
          for (int i = 0; i < kQuarter; i++)
            mma_m16n8k16(references[i], column[y + i], correlation);
        }
        uint2 key = *reinterpret_cast<const uint2*>(band_keys + y * kPitch + x);
        if (!kIsPreset && y >= rows_inside) key = {key.x | kOutsideKey, key.y | kOutsideKey};
        const int i = class_row(x, y, kMatches) * 2;
        top[i] = min(top[i], key.x + correlation.x * kKeyPerCorrelation);
        top[i + 1] = min(top[i + 1], key.y + correlation.y * kKeyPerCorrelation);
        bottom[i] = min(bottom[i], key.x + correlation.z * kKeyPerCorrelation);
        bottom[i + 1] = min(bottom[i + 1], key.y + correlation.w * kKeyPerCorrelation);
      }
    }
  }
}

// In a settled cell only four references are wanted: those in even rows and columns.
constexpr int kMainReferences = kCellBlocks / 4;

// A cell has settled if every channel leaves out all but its main references. One that lies past
// the plane's edge needs no work, and so counts as unchanged.
__device__ inline Settling cell_settling(const Layer& layer, const Noise& noise, int cell_x,
                                         int cell_y) {
  const int column = cell_x * kCellSide + lane_index() % kCellSide;
  const int row = cell_y * kCellSide + lane_index() / kCellSide % kCellSide;
  bool is_wanted = false;
  bool has_changed = false;
  for (int i = lane_index() / kCellBlocks; i < layer.channels; i += kWarpSize / kCellBlocks) {
    const ChannelNoise& own = noise[layer.first_channel + i];
    is_wanted |= !own.skips(layer.x, layer.y, column, row);
    has_changed |= own.settling_at(layer.x, layer.y, column, row) != Settling::kUnchanged;
  }
  const bool is_main = column % 2 == 0 && row % 2 == 0;
  const bool exists = column < layer.x.references && row < layer.y.references;
  if (!__any_sync(kAllLanes, has_changed && exists)) return Settling::kUnchanged;
  return __any_sync(kAllLanes, is_wanted && !is_main && exists) ? Settling::kUnsettled
                                                                : Settling::kSettled;
}

// The same as scan_window(), for the main references. Each is in the product four times, moved down
// by 0 to 3 rows, so one product scans four rows of candidates.
//
// Rows r and r + 4 of lanes have reference r, moved by 0 and by 1 at the top, and by 2 more at the
// bottom. Both get its keys.
template <int kPitch, int kSide>
__device__ ClassKeys<kFewMatches> scan_settled_window(const uint32_t (&reference)[kQuarter],
                                                      const uint32_t* words, const uint32_t* keys) {
  constexpr int kMoves = kCellBlocks / kMainReferences;
  static_assert(class_rows(kFewMatches) == kMoves && kSide % kSquare == 0);
  const int move = lane_index() / 4 / kMainReferences;
  const auto moved = [&](int row) {
    const auto at = [&](int i) { return i >= 0 && i < kQuarter ? reference[i] : 0; };
    return move == 0 ? at(row) : at(row - 1);
  };
  BytePair rows[kQuarter + kMoves - 1];
#pragma unroll
  for (int i = 0; i < kQuarter + kMoves - 1; i++) rows[i] = {moved(i), moved(i - 2)};

  // Until the end, the class rows count from this lane's own move.
  ClassKeys<kFewMatches> best;
  for (uint32_t& key : best) key = UINT_MAX;
#pragma unroll 1
  for (int band = 0; band < kSide; band += kSquare) {
    const int skew = band / kSquare * kColumnSkew;
    const uint32_t* band_words = words + band * kPitch + (lane_index() / 4 - skew & 7);
    const uint32_t* band_keys = keys + (band + move) * kPitch + (lane_index() % 4 * 2 - skew & 7);
#pragma unroll
    for (int x = 0; x < kSide; x += kSquare) {
      uint32_t column[kSquare + kQuarter - 1];
#pragma unroll
      for (int y = 0; y < kSquare + kQuarter - 1; y++) column[y] = band_words[y * kPitch + x];
#pragma unroll
      for (int y = 0; y < kSquare; y += kMoves) {
        int4 correlation = {};
#pragma unroll
        for (int i = 0; i < 6; i += 2)
          mma_m16n8k32(rows[i], column[y + i], rows[i + 1], column[y + i + 1], correlation);
        mma_m16n8k16(rows[6], column[y + 6], correlation);
        const auto take = [&](int row, int left, int right) {
          const uint2 key = *reinterpret_cast<const uint2*>(band_keys + row * kPitch + x);
          const int i = class_row(x, row, kFewMatches) * 2;
          best[i] = min(best[i], key.x + left * kKeyPerCorrelation);
          best[i + 1] = min(best[i + 1], key.y + right * kKeyPerCorrelation);
        };
        take(y, correlation.x, correlation.y);
        take(y + 2, correlation.z, correlation.w);
      }
    }
  }
  ClassKeys<kFewMatches> both;
#pragma unroll
  for (int i = 0; i < 2 * kMoves; i++) {
    const uint32_t own = move == 0 ? best[i] : best[(i + 2 * kMoves - 2) % (2 * kMoves)];
    both[i] = min(own, __shfl_xor_sync(kAllLanes, own, kWarpSize / 2));
  }
  return both;
}

__device__ inline void order(uint32_t& low, uint32_t& high) {
  const uint32_t minimum = min(low, high);
  high = max(low, high);
  low = minimum;
}

// Batcher's odd-even merge sort.
template <int kMatches>
__device__ void sort(uint32_t (&keys)[kMatches]) {
  constexpr int kLevels = kMatches == kFewMatches ? 4 : 5;
  static_assert(1 << kLevels == kMatches);
#pragma unroll
  for (int level = 0; level < kLevels; level++) {
#pragma unroll
    for (int stage = kLevels - 1; stage >= 0; stage--) {
      const int run = 2 << level;
      const int distance = 1 << stage;
#pragma unroll
      for (int i = 0; i < kMatches; i++) {
        const bool leads = ((i & distance) == 0) == (stage == level);
        if (stage <= level && leads && i % run + distance < run) order(keys[i], keys[i + distance]);
      }
    }
  }
}

// Four lanes hold the classes of two references. Odd lanes end up with the bottom reference; of
// each two lanes with the same one, the first gets the better half of its group, in order.
template <int kMatches>
__device__ ClassKeys<kMatches> select_group(const ClassKeys<kMatches>& top,
                                            const ClassKeys<kMatches>& bottom) {
  constexpr int kLaneClasses = kMatches / 2;
  const bool odd = lane_index() & 1;
  uint32_t keys[kMatches];
#pragma unroll
  for (int i = 0; i < kLaneClasses; i++) {
    keys[i] = odd ? bottom[i] : top[i];
    keys[kLaneClasses + i] = __shfl_xor_sync(kAllLanes, odd ? top[i] : bottom[i], 1);
  }
  sort(keys);

  // The minimum of one sorted run and another reversed is the better half of both, as a bitonic
  // run. Each lane makes one half of that, and the second lane's half is reversed.
  const bool second = lane_index() & 2;
  uint32_t best[kLaneClasses];
  ClassKeys<kMatches> half_group;
#pragma unroll
  for (int i = 0; i < kLaneClasses; i++) {
    best[i] = min(keys[i], __shfl_xor_sync(kAllLanes, keys[kMatches - 1 - i], 2));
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
  return half_group;
}

// Four guide samples from any x on, for a reference block that may lie outside the tile.
__device__ inline uint32_t load_word(const int8_t* guide, int pitch, int x, int y) {
  const auto* words = reinterpret_cast<const uint32_t*>(guide + y * pitch) + x / kQuad;
  return __funnelshift_r(words[0], words[1], x % kQuad * 8);
}

template <typename T, size_t kCount>
__device__ void store_vectors(T* to, const std::array<T, kCount>& values) {
  struct alignas(16) Vectors {
    std::array<T, kCount> values;
  };
  *reinterpret_cast<Vectors*>(to) = {values};
}

// A Match is an Offset, or the whole key as a uint32_t. A kSide of 0 takes any search window.
template <int kPitch, int kRows, int kSide, int kMatches, typename Match>
__global__ __launch_bounds__(
    kMaxTileThreads, kMatches == kFewMatches && kHasLargeSharedMemory
                         ? 2
                         : 1) void match_kernel(const __grid_constant__ Geometry geometry,
                                                const BlockGrid grid, const Tiling tiling,
                                                const __grid_constant__ Guides guides,
                                                const __grid_constant__ Noise noise,
                                                const __grid_constant__ PerLayer<Match*> matches) {
  constexpr bool kIsPreset = kSide > 0;
  extern __shared__ uint4 shared[];
  uint32_t* words = reinterpret_cast<uint32_t*>(shared);
  uint32_t* keys = words + kPitch * kRows;
  const BlockIndex block = grid.index();
  const PitchedLayer& layer = geometry.layers[block.layer];
  const int8_t* guide = guides[block.layer];
  const Tile tile(layer, tiling, block);
  const int cell_x = tile.cell_x + threadIdx.y;
  const int cell_y = tile.cell_y + threadIdx.z;

  await_previous_kernel();
  Settling settling = Settling::kUnsettled;
  if (!noise[layer.first_channel].settling.empty()) {
    settling = cell_settling(layer, noise, cell_x, cell_y);
    if (__syncthreads_and(settling == Settling::kUnchanged)) return;
  }
  const bool has_settled = kSide == tuning::kBalancedArea && settling == Settling::kSettled;
  load_words<kPitch, kRows>(layer, guide, tile, words);
  __syncthreads();
  compute_keys<kPitch, kRows>(layer, tile, words, keys);
  __syncthreads();

  if (cell_x >= layer.x.cells || cell_y >= layer.first_row + layer.rows ||
      settling == Settling::kUnchanged)
    return;
  const int window_x = layer.x.window_start(cell_x);
  const int window_y = layer.y.window_start(cell_y);
  const auto index = [&](int x, int y) { return (y - tile.y) * kPitch + x - tile.x; };

  // Row r of lanes holds references r and r + 8 of the cell, or else a main one.
  const int lane = lane_index();
  const int reference = has_settled ? lane / 4 % 2 * 2 + lane / 8 % 2 * 2 * kCellSide : lane / 4;
  const int x = layer.x.reference(cell_x * kCellSide + reference % kCellSide);
  const int top_y = layer.y.reference(cell_y * kCellSide + reference / kCellSide);
  const int bottom_y =
      layer.y.reference(cell_y * kCellSide + reference / kCellSide + kCellSide / 2);
  const int quarter_x = lane % 2 * kQuarter;
  const int quarter_y = lane / 2 % 2 * kQuarter;
  const uint32_t* quarter = words + quarter_y * kPitch + quarter_x;
  const auto word = [&](int y) {
    return kIsPreset ? quarter[index(x, y)]
                     : load_word(guide, layer.pitch, x + quarter_x, y + quarter_y);
  };
  const uint32_t* first_words = quarter + index(window_x, window_y);
  const uint32_t* first_keys = keys + index(window_x, window_y);

  ClassKeys<kMatches> top = seed<kMatches>(layer, x, top_y, window_x, window_y);
  ClassKeys<kMatches> bottom{};
  if (!has_settled) {
    BytePair references[kQuarter];
#pragma unroll
    for (int i = 0; i < kQuarter; i++) references[i] = {word(top_y + i), word(bottom_y + i)};
    bottom = seed<kMatches>(layer, x, bottom_y, window_x, window_y);
    scan_window<kPitch, kMatches, kIsPreset>(references, first_words, first_keys,
                                             kIsPreset ? kSide : layer.x.window_side,
                                             kIsPreset ? kSide : layer.y.window_side, top, bottom);
  } else if constexpr (kSide == tuning::kBalancedArea) {
    const auto found = scan_settled_window<kPitch, kSide>(
        {word(top_y), word(top_y + 1), word(top_y + 2), word(top_y + 3)}, first_words, first_keys);
#pragma unroll
    for (int i = 0; i < kMatches / 2; i++) top[i] = min(top[i], found[i]);
  }
  const ClassKeys<kMatches> half_group = select_group<kMatches>(top, bottom);
  if (has_settled && (lane % 2 == 1 || lane / 4 >= kMainReferences)) return;

  const unsigned group =
      layer.first_group(cell_x, cell_y) + reference + lane % 2 * (kCellBlocks / 2);
  const size_t first = size_t{kMatches} * group + lane / 2 % 2 * half_group.size();
  if constexpr (std::is_same_v<Match, Offset>) {
    std::array<Offset, kMatches / 2> offsets;
#pragma unroll
    for (int i = 0; i < kMatches / 2; i++)
      offsets[i] = key_offset(half_group[i], window_x, window_y);
    store_vectors(matches[block.layer] + first, offsets);
  } else {
    store_vectors(matches[block.layer] + first, half_group);
  }
}

template <int kShape, int kMatches, typename Match>
auto match_kernel_for() {
  constexpr MatchShape kOwn = kMatchShapes[kShape];
  return &match_kernel<kOwn.pitch, kOwn.rows, kOwn.side, kMatches, Match>;
}

template <typename Kernel, typename Match>
void launch_match(Kernel kernel, const Queue& queue, const Geometry& geometry,
                  const MatchTiling& tiling, const Guides& guides, const Noise& noise,
                  const PerLayer<Match*>& matches) {
  const BlockGrid grid(geometry, [&](const Layer& layer) { return tile_grid(layer, tiling, 1); });
  launch(queue, kernel, grid.size(), dim3(kWarpSize, tiling.cells_x, tiling.cells_y),
         kMatchShapes[tiling.shape].match_bytes(), geometry, grid,
         Tiling{tiling.cells_x, tiling.cells_y}, guides, noise, matches);
}

}  // namespace cudafilters::denoise::bm3d::cuda
