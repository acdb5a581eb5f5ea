// The steps of BM3D on the CPU. Each call does one part of a frame, and the parts of a step can run
// in any order or at the same time. Outputs are the last parameters.
#pragma once

#include <array>
#include <bitset>
#include <functional>
#include <mutex>

#include "kernels/core/workspace.h"
#include "kernels/denoise/bm3d/aggregate.h"
#include "kernels/denoise/bm3d/noise.h"
#include "kernels/denoise/bm3d/shrink.h"
#include "kernels/denoise/layout.h"

namespace cudafilters::denoise::bm3d::cpu {

// Preparing and normalising work on bands of this many rows.
constexpr int kBandRows = 16;
inline int band_end(const Layer& layer, int band) {
  return min((band + 1) * kBandRows, layer.y.size);
}

using Guide = Table<int8_t>;
// Matching reads this many samples past a row of a window's corners, to fill whole vectors.
constexpr int kGuideOverhang = 16;
// It has a margin, because search windows may overhang the picture. Nothing writes the margin, and
// it must stay zero from frame to frame, so a guide is not scratch.
inline Guide allocate_guide(Workspace::Arena& arena, const Layer& layer) {
  return arena.table<int8_t>(layer.x.size + kKeySide + kGuideOverhang, layer.y.size + kKeySide);
}

// Fills the planes of the layer's channels, and its guide.
void prepare_band(const Layer& layer, int band, const Image& in, const Noise& noise,
                  const FloatTables& noisy, const Guide& guide);
// Fills only the guide.
void make_guide_band(const Layer& layer, int band, const Table<float>& luma, const Plan& plan,
                     const Guide& guide);

// For each of a cell's groups, the keys of its match_count() best blocks, in order.
using CellMatches = std::array<std::array<uint32_t, kManyMatches>, kCellBlocks>;
// What matching reads, for one cell.
struct MatchJob {
  const Layer& layer;
  int cell_x, cell_y;
  const Guide& guide;
  int group_size;
  int64_t cpu_targets;
  // These groups are not needed, and get the matches of another. The first is always needed.
  std::bitset<kCellBlocks> skipped;
};
void match_cell(const MatchJob& job, CellMatches& matches);

// One channel's aggregation.
template <typename Precision>
struct Accumulator {
  void allocate(Workspace::Arena& arena, const Layer& layer) {
    numerator = arena.table<typename Precision::Numerator>(layer.x.size, layer.y.size);
    weights = arena.table<typename Precision::CornerWeight>(layer.x.size + kBlock - 1,
                                                            layer.y.size + kBlock - 1);
  }
  void clear_weights() const { std::fill_n(weights.data, weights.size(), 0); }
  [[nodiscard]] typename Precision::CornerWeight* weight_at(int x, int y) const {
    return &weights.at(x + kBlock - 1, y + kBlock - 1);
  }

  Table<typename Precision::Numerator> numerator;  // zero between passes
  // This has kBlock - 1 more rows above the picture and columns left of it, which stay zero.
  Table<typename Precision::CornerWeight> weights;
  std::mutex lock;  // is held while adding to either
};

// What filtering reads, for the cells of one channel from (cell_x, cell_y) on.
struct FilterJob {
  const Plan& plan;
  int pass_index;
  const Layer& layer;
  int cell_x, cell_y;
  const ChannelNoise& noise;
  const Table<float>& noisy;
  const Table<float>& pilot;

  [[nodiscard]] const Pass& pass() const { return plan.passes[pass_index]; }
  [[nodiscard]] bool has_pilot() const { return pass().shrinker != Shrinker::kThreshold; }
  [[nodiscard]] int aggregated() const {
    return aggregated_blocks(pass().shrinker, plan.group_size);
  }
};

// One thread's copy of a part of a channel. Unlike the frame's, its pitch is an odd number of cache
// lines, so the rows of a search window do not evict each other.
struct TileScratch {
  static constexpr int kPitch = 304;

  TileScratch() = default;
  TileScratch(Workspace::Arena& arena, int rows)
      : noisy(arena.table<float>(kPitch, rows)),
        pilot(arena.table<float>(kPitch, rows)),
        numerator(arena.table<float>(kPitch, rows)),
        weights(arena.table<TiledPrecision::CornerWeight>(kPitch, rows)) {}

  Table<float> noisy, pilot, numerator;
  Table<TiledPrecision::CornerWeight> weights;
};

// The cells across and down a tile. Long rows let the CPU prefetch the frame. A larger tile
// overlaps its neighbours less, but a small frame would have too few for the threads.
inline Size tile_cells(const Layer& layer) {
  constexpr Size kSpacing{TileScratch::kPitch - kMaxWindow - kBlock, 64};
  return {kSpacing.width / (kCellSide * layer.x.step),
          kSpacing.height / (kCellSide * layer.y.step)};
}

// `groups` has a row for each group of the batch.
void filter_tile(const FilterJob& job, const Table<Offset>& groups, const TileScratch& tile,
                 Accumulator<TiledPrecision>& accumulator);

// Normalising works on short runs of a row, which the compiler vectorises.
struct Run {
  static constexpr int kMaxLength = 256;

  int x, y, length;
};
using RunValues = std::array<float, Run::kMaxLength>;

// Gives the noise to remove from a run, and leaves its numerator zero.
void take_noise(const Accumulator<TiledPrecision>& accumulator, float sigma, Run run,
                RunValues& noise);
using TakeNoise = std::function<void(int channel, Run run, RunValues& noise)>;

// Each writes its input less the noise. The planes are at least the layer's size, and what `out`
// has beyond the layer is copied.
void normalise_band(const Layer& layer, int band, const FloatTables& in, const TakeNoise& take,
                    const FloatTables& out);
void normalise_band(const Layer& layer, int band, const Image& in, const TakeNoise& take,
                    const Noise& noise, View view, const Image& out);

}  // namespace cudafilters::denoise::bm3d::cpu
