// Adds up the magnitudes of the selected patches' DCT coefficients and gradients: in the frame, and
// in its motion-compensated difference from the previous one.
#pragma once

#include <cstring>

#include "kernels/core/range.h"
#include "kernels/denoise/convert/read.h"
#include "kernels/denoise/dct.h"
#include "kernels/denoise/interpolate.h"
#include "kernels/denoise/moments.h"
#include "kernels/denoise/noise/patches.h"

namespace cudafilters::denoise::noise {

// The sums are in fixed point, so they do not depend on the order in which patches are added.
constexpr float kStepsPerLevel = 4096;
// No 64 values have a skewness beyond this.
constexpr float kMaxSkewness = 8;
enum Signal { kFrame, kDifference };
constexpr int kSignals = 2;

struct SignalSums {
  AtomicSum magnitudes[kBlockSize];
  // For each bin of brightness. A patch's value in a band is the sum of its magnitudes there.
  AtomicSum bands[kBrightnessBins][kBands];
  AtomicSum squared_bands[kBrightnessBins][kBands];
  // Of each patch's differences between neighbouring samples: their mean magnitude, the same with
  // none counted as more than that mean, and their root mean square.
  AtomicSum gradients, winsorised_gradients, rms_gradients;
  // The mean magnitudes across the lines on a codec's grid of blocks, and their number.
  AtomicSum grid_gradients, grid_lines;
  // Of each patch's skewness plus kMaxSkewness, which makes it positive.
  AtomicSum skewnesses;
};

struct SetSums {
  AtomicSum patches[kBrightnessBins];
  AtomicSum repeats;  // patches whose first tile has the same mean as in the previous frame
  SignalSums signals[kSignals];
};

// Everything that the kernels add to. It is zero between frames.
struct FrameSums {
  Selection selection;
  SetSums sets[kMaxChannels][kSets];
};

// Runs for each tile of each channel.
struct MeasureTiles {
  Image in;
  // Outputs.
  Planes means;
  PerChannel<Table<Texture>> textures;

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!means[channel].contains(x, y)) return;
    const Texture texture = Texture::of(convert::read_tile(in, x, y, channel, 0));
    textures[channel].at(x, y) = texture;
    means[channel].at(x, y) = texture.mean;
  }
};

// z is the channel, the set, the signal and the part, and no two share a sum. On the GPU, x and y
// number the selected patches: a patch's spectrum and its shape have a thread each, which shortens
// the longest path. On the CPU one thread takes both parts of all the patches, and needs no
// atomics.
struct SumSpectra {
  static constexpr int kGpuParts = 2;
#ifdef __CUDA_ARCH__
  using Adder = AggregatedAtomics;
  static constexpr int kPatchStride = tuning::kMaxSelectedPatches;
  static constexpr int kParts = kGpuParts;
#else
  using Adder = SoleAdder;
  static constexpr int kPatchStride = 1;
  static constexpr int kParts = 1;
#endif
  // A thread block then takes consecutive patches, and those past the last one end at once.
  static constexpr int kPatchesPerRow = kWarpSize;
  // This is more than rounding gives, and less than one step of one 16-bit sample in a tile.
  static constexpr float kSameMean = 1e-4F;
  // A difference has twice a sample's range. RGB's grey axis and clipping_gain together multiply
  // that by at most 4.
  static_assert(2 * 256 * kBlock * 4 * static_cast<int>(kStepsPerLevel) <
                1 << AggregatedAtomics::kSmallBits);

  Image in;
  Planes tile_means;
  Planes previous_input, previous_tile_means;
  MotionField field;  // empty to leave out the difference
  PerChannel<Subsampling> subsampling;
  int spacing;
  Table<Patch> patches;
  Table<Position> selected;
  // Output. The number of selected patches is read from it.
  FrameSums* sums;

  static Range range(int channels, bool is_cuda) {
    const int depth = channels * kSets * kSignals;
    if (!is_cuda) return {1, 1, depth};
    return {kPatchesPerRow, tuning::kMaxSelectedPatches / kPatchesPerRow, kGpuParts * depth};
  }

  HOST_DEVICE static AtomicSum fixed(float levels) {
    return static_cast<int64_t>(rintf(levels * kStepsPerLevel));
  }

  HOST_DEVICE static unsigned small_fixed(float levels) {
    return static_cast<int>(rintf(levels * kStepsPerLevel));
  }

  HOST_DEVICE static void add_spectrum(const Block& block, float gain, int bin, SignalSums& sums) {
    const Block spectrum = dct(block);
    float magnitudes[kBlockSize];
    UNROLL
    for (ptrdiff_t row = 0; row < kBlock; row++)
      store_unaligned(abs_lanes(spectrum.rows[row]) * gain, &magnitudes[row * kBlock]);
    keep_in_memory(magnitudes);
    const Adder all(0);
    UNROLL_ON_GPU
    for (int i = 0; i < kBlockSize; i++)
      all.add_small(sums.magnitudes[i], small_fixed(magnitudes[i]));
    float bands[kBands + 1] = {};
    UNROLL
    for (int i = 0; i < kBlockSize; i++) bands[band_of(i)] += magnitudes[i];
    const Adder in_bin(bin);
    UNROLL
    for (int band = 0; band < kBands; band++) {
      in_bin.add(sums.bands[bin][band], fixed(bands[band]));
      in_bin.add(sums.squared_bands[bin][band], fixed(squared(bands[band])));
    }
  }

  HOST_DEVICE static void add_shape(const Block& block, Position corner, SignalSums& sums) {
    // Lines lie between neighbouring columns, and then between neighbouring rows.
    constexpr int kLines = 2 * (kBlock - 1);
    // The last lane has no line, and is 0.
    const auto across = [&](int y) {
      const F32x8& row = block.rows[y];
      return abs_lanes(F32x8{row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[7]} - row);
    };
    const auto down = [&](int y) { return abs_lanes(block.rows[y + 1] - block.rows[y]); };
    // The line of the grid that lies in or just after the block.
    const Position grid{kBlock - 1 - corner.x % kBlock, kBlock - 1 - corner.y % kBlock};
    F32x8 columns{};
    F32x8 rows{};
    F32x8 squares{};
    F32x8 on_grid{};
    UNROLL
    for (int y = 0; y < kBlock; y++) {
      columns = columns + across(y);
      squares = squares + across(y) * across(y);
      if (y == kBlock - 1) break;
      rows = rows + down(y);
      squares = squares + down(y) * down(y);
      on_grid = on_grid + down(y) * (y == grid.y ? 1.0F : 0.0F);
    }
    const F32x4 first_columns{0, 1, 2, 3};
    on_grid =
        on_grid + columns * joined(equal_lanes(first_columns, static_cast<float>(grid.x)),
                                   equal_lanes(first_columns, static_cast<float>(grid.x - kTile)));
    const unsigned grid_lines = (grid.x < kBlock - 1 ? 1 : 0) + (grid.y < kBlock - 1 ? 1 : 0);
    const float mean = sum_lanes(columns + rows) / (kLines * kBlock);
    F32x8 winsorised{};
    UNROLL
    for (int y = 0; y < kBlock; y++) {
      winsorised = winsorised + min_lanes(across(y), mean);
      if (y < kBlock - 1) winsorised = winsorised + min_lanes(down(y), mean);
    }
    const Adder all(0);
    all.add_small(sums.gradients, small_fixed(mean));
    all.add_small(sums.winsorised_gradients,
                  small_fixed(sum_lanes(winsorised) / (kLines * kBlock)));
    all.add_small(sums.rms_gradients, small_fixed(sqrtf(sum_lanes(squares) / (kLines * kBlock))));
    all.add_small(sums.grid_gradients, small_fixed(sum_lanes(on_grid) / kBlock));
    all.add_small(sums.grid_lines, grid_lines);
    all.add_small(sums.skewnesses, small_fixed(skewness(block) + kMaxSkewness));
  }

  HOST_DEVICE static float skewness(const Block& block) {
    F32x8 sums{};
    for (const F32x8& row : block.rows) sums = sums + row;
    const float mean = sum_lanes(sums) / kBlockSize;
    F32x8 squares{};
    F32x8 cubes{};
    for (const F32x8& row : block.rows) {
      squares = squares + (row - mean) * (row - mean);
      cubes = cubes + (row - mean) * (row - mean) * (row - mean);
    }
    const float variance = sum_lanes(squares) / kBlockSize + squared(tuning::kNoSigma);
    return sum_lanes(cubes) / (kBlockSize * variance * sqrtf(variance));
  }

  // read(x, y) gives four samples.
  template <typename Read>
  HOST_DEVICE static Block block_at(Position corner, Read read) {
    Block block;
    UNROLL
    for (int y = 0; y < kBlock; y++)
      block.rows[y] = joined(read(corner.x, corner.y + y), read(corner.x + kTile, corner.y + y));
    return block;
  }

  HOST_DEVICE static void subtract_previous(const Table<float>& previous, Subsampling shift,
                                            Position corner, MotionVector motion, Block& block) {
    Tile tiles[4];
    for (int i = 0; i < 4; i++) {
      tiles[i] = interpolate_tile(previous, shift, corner.x + i % 2 * kTile,
                                  corner.y + i / 2 * kTile, motion);
    }
    UNROLL
    for (int y = 0; y < kBlock; y++) {
      const Tile* pair = &tiles[y < kTile ? 0 : 2];
      block.rows[y] = block.rows[y] - joined(pair[0].rows[y % kTile], pair[1].rows[y % kTile]);
    }
  }

  // In a smaller plane, the block is the one with the same centre as the luma patch.
  HOST_DEVICE void add_patch(Position index, int channel, Set set, Signal signal, int part) const {
    const bool is_shape = part == kParts - 1;
    const bool is_fine = set != kCoarse;
    const Plane& plane = in.planes[channel];
    const int width = is_fine ? plane.width : plane.width / kTile;
    const int height = is_fine ? plane.height : plane.height / kTile;
    if (width < kBlock || height < kBlock) return;

    static_assert(kTile == 1 << 2);
    const Subsampling shift{subsampling[channel].x + (is_fine ? 0 : 2),
                            subsampling[channel].y + (is_fine ? 0 : 2)};
    const Position centre{index.x * spacing + kBlock / 2, index.y * spacing + kBlock / 2};
    const Position corner{clamp((centre.x >> shift.x) - kBlock / 2, 0, width - kBlock),
                          clamp((centre.y >> shift.y) - kBlock / 2, 0, height - kBlock)};
    const Patch patch = patches.at(index.x, index.y);
    Block block = is_fine ? convert::with_channel<F32x4>(
                                in, channel, 0, [&](auto read) { return block_at(corner, read); })
                          : block_at(corner, [&](int x, int y) {
                              return load_unaligned<F32x4>(&tile_means[channel].at(x, y));
                            });
    SetSums& own = sums->sets[channel][set];
    float gain = convert::noise_channel(in, channel) == 0 ? patch.clipping_gain : 1;
    if (signal == kDifference) {
      const Position tile = is_fine ? Position{corner.x / kTile, corner.y / kTile} : corner;
      const float change =
          tile_means[channel].at(tile.x, tile.y) - previous_tile_means[channel].at(tile.x, tile.y);
      if (is_shape && fabsf(change) < kSameMean) Adder(0).add_small(own.repeats, 1);
      const MotionVector motion = field.nearest((centre.x + kMotionStep / 2) / kMotionStep,
                                                (centre.y + kMotionStep / 2) / kMotionStep);
      subtract_previous(is_fine ? previous_input[channel] : previous_tile_means[channel], shift,
                        corner, motion, block);
      // The difference holds the noise of two frames.
      gain *= kInvSqrt2;
    }
    if (part == 0) add_spectrum(block, gain, patch.bin, own.signals[signal]);
    if (!is_shape) return;
    add_shape(block, corner, own.signals[signal]);
    if (signal == kFrame) Adder(patch.bin).add_small(own.patches[patch.bin], 1);
  }

  HOST_DEVICE void operator()(int x, int y, int depth) const {
    const int z = depth / kParts;
    const auto signal = static_cast<Signal>(z % kSignals);
    if (signal == kDifference && field.empty()) return;
    const auto set = static_cast<Set>(z / kSignals % kSets);
    const int selection = set == kCoarse ? kFlat : set;
    const auto count = static_cast<int>(sums->selection.selected_counts[selection]);
    for (int i = y * kPatchesPerRow + x; i < count; i += kPatchStride)
      add_patch(selected.at(i, selection), z / kSignals / kSets, set, signal, depth % kParts);
  }
};

// Runs for each word of the sums. Unlike cudaMemsetAsync, a kernel can overlap its neighbours.
struct ClearSums {
  static constexpr int kWords = sizeof(FrameSums) / sizeof(unsigned);

  FrameSums* sums;

  HOST_DEVICE void operator()(int word, int /*y*/, int /*z*/) const {
    memset(reinterpret_cast<unsigned*>(sums) + word, 0, sizeof(unsigned));
  }
};

}  // namespace cudafilters::denoise::noise
