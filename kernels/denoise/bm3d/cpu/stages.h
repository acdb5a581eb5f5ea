// The stages of the CPU back end and the memory that they share. Each call does one piece of a
// frame, and the pieces of a stage can run in any order or together.
#pragma once

#include <array>
#include <mutex>
#include <variant>
#include <vector>

#include "kernels/core/cpu/array2d.h"
#include "kernels/denoise/bm3d/noise.h"
#include "kernels/denoise/bm3d/shrink.h"

namespace cudafilters::denoise::host {

using cpu::Array2d;

// Rows of the frame that make one piece of work, in the stages that go by rows.
constexpr int kBandRows = 16;
inline int band_end(const Layer& layer, int band) {
  return min((band + 1) * kBandRows, layer.y.size);
}
// Cells on a side of one piece of filtering. Its spectra stay in the L2 cache.
constexpr int kTileCells = 4;

template <typename Types>
struct FrameSums {
  FrameSums() = default;
  explicit FrameSums(const Layer& layer)
      : noise(layer.x.size, layer.y.size),
        weights(layer.x.size + kBlock - 1, layer.y.size + kBlock - 1) {}

  typename Types::CornerWeight* weights_at(int x, int y) {
    return weights[y + kBlock - 1] + x + kBlock - 1;
  }

  Array2d<typename Types::Noise> noise;
  // With kBlock - 1 rows above the picture and as many columns left of it, which stay zero.
  Array2d<typename Types::CornerWeight> weights;
};

struct ChannelWork {
  Array2d<float> noisy;
  Array2d<float> basic;  // the last pass's estimate
  std::variant<FrameSums<NarrowSums>, FrameSums<WideSums>> sums;
  float sigma = 0;
  VaryingNoise varying;
};

struct LayerWork : Layer {
  LayerWork(const Layer& layer, const Plan& plan);

  // Each element holds two guide samples, at x and x + 1. Windows may overhang the picture.
  Array2d<std::array<int16_t, 2>> guide_pairs;
  // A row for each group of the batch. The plan uses one of the two.
  Array2d<Offset> near_groups;
  Array2d<FarBlock> far_groups;
  std::vector<ChannelWork> work;
};

// One thread's memory for filtering a tile.
struct TileScratch {
  explicit TileScratch(int side);

  // Row x holds, for each y, the transform of the kBlock samples right of (x, y). Each block that
  // has its left edge at x is then contiguous, and half transformed already.
  Array2d<float> noisy, pilot, removed;
  Array2d<float> sums;
  Array2d<NarrowSums::CornerWeight> weights;
};

// One Fourier coefficient of each of a cell's groups: half of them real parts, half imaginary.
struct alignas(64) CellCoefficient {
  float parts[2][kCellBlocks / 2];
};

// One thread's memory for filtering a cell in the Fourier basis.
struct FourierScratch {
  CellCoefficient spectra[3][Method::kMaxGroupSize * kBlockSize];
};

// A group's blocks, each row by row.
struct alignas(64) GroupValues {
  float blocks[Method::kMaxGroupSize][kBlockSize];
};

// Both fill `noisy` and `guide_pairs`.
void prepare_band(LayerWork& layer, const Image& in, int band);
void prepare_float_band(LayerWork& layer, const Plan& plan, const FloatChannels& channels,
                        int band);
// Fills `guide_pairs` from `basic`.
void renew_guide_band(LayerWork& layer, Colour colour, int band);
// Searches the current window for the cell's groups.
void match_cell(LayerWork& layer, const Plan& plan, int cell_x, int cell_y);

struct FilterJob {
  const Plan& plan;
  const Pass& pass;
  const LayerWork& layer;
  ChannelWork& channel;
  std::mutex& channel_lock;
  int cell_x, cell_y;  // the first

  [[nodiscard]] int pass_index() const { return static_cast<int>(&pass - plan.passes.data()); }
  [[nodiscard]] bool has_pilot() const { return pass.shrinker != Shrinker::kThreshold; }
  [[nodiscard]] int returned() const { return returned_blocks(pass.shrinker, plan.group_size); }
};

// Each adds to `sums`: a tile of near groups, a cell of far ones, or a cell in the Fourier basis.
void filter_tile(const FilterJob& job, TileScratch& scratch);
void filter_far_cell(const FilterJob& job);
void filter_fourier_cell(const FilterJob& job, FourierScratch& scratch);
// Adds the noise removed from a far group's first blocks, which is tapered already.
void add_far_group(const FilterJob& job, const FarBlock* group, int blocks,
                   const GroupValues& removed, float kept);

// These divide the summed noise by the weights and subtract the quotient: into `basic`, into the
// picture, or into the channels' estimates. They leave the summed noise zero.
void finish_basic_band(LayerWork& layer, int band);
void finish_image_band(LayerWork& layer, const Image& in, const Image& out, View view, int band);
void finish_float_band(LayerWork& layer, const FloatChannels& channels, int band);

}  // namespace cudafilters::denoise::host
