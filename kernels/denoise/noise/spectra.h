// Adds up the magnitudes of the selected patches' DCT coefficients and gradients: in the frame, and
// in its motion-compensated difference from the previous one.
#pragma once

#include <cstring>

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

// x and y number the selected patches. z is the channel, the set, the signal and the part: a
// patch's spectrum and its shape have a thread each, which shortens the longest path.
struct SumSpectra {
  // A thread block then takes consecutive patches, and those past the last one end at once.
  static constexpr int kPatchesPerRow = kWarpSize;
  static constexpr int kParts = 2;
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

  HOST_DEVICE static AtomicSum fixed(float levels) {
    return static_cast<int64_t>(rintf(levels * kStepsPerLevel));
  }

  HOST_DEVICE static unsigned small_fixed(float levels) {
    return static_cast<int>(rintf(levels * kStepsPerLevel));
  }

  HOST_DEVICE static void add_spectrum(const Block& block, float gain, int bin, SignalSums& sums) {
    const Block spectrum = dct(block);
    const AggregatedAtomics all(0);
    float bands[kBands + 1] = {};
    UNROLL
    for (int i = 0; i < kBlockSize; i++) {
      const float magnitude = fabsf(spectrum.rows[i / kBlock][i % kBlock]) * gain;
      all.add_small(sums.magnitudes[i], small_fixed(magnitude));
      bands[band_of(i)] += magnitude;
    }
    const AggregatedAtomics in_bin(bin);
    UNROLL
    for (int band = 0; band < kBands; band++) {
      in_bin.add(sums.bands[bin][band], fixed(bands[band]));
      in_bin.add(sums.squared_bands[bin][band], fixed(squared(bands[band])));
    }
  }

  HOST_DEVICE static void add_shape(const Block& block, Position corner, SignalSums& sums) {
    // Lines lie between neighbouring columns, and then between neighbouring rows.
    constexpr int kLines = 2 * (kBlock - 1);
    const auto gradient = [&](int line, int along) {
      const int i = line % (kBlock - 1);
      return fabsf(line < kBlock - 1 ? block.rows[along][i + 1] - block.rows[along][i]
                                     : block.rows[i + 1][along] - block.rows[i][along]);
    };
    float mean = 0;
    float squares = 0;
    float on_grid = 0;
    unsigned grid_lines = 0;
    UNROLL
    for (int line = 0; line < kLines; line++) {
      float own = 0;
      UNROLL
      for (int along = 0; along < kBlock; along++) {
        own += gradient(line, along) * (1.0F / kBlock);
        squares += squared(gradient(line, along));
      }
      const int position = (line < kBlock - 1 ? corner.x : corner.y) + line % (kBlock - 1) + 1;
      on_grid += position % kBlock == 0 ? own : 0;
      grid_lines += position % kBlock == 0 ? 1 : 0;
      mean += own * (1.0F / kLines);
    }
    float winsorised = 0;
    UNROLL
    for (int i = 0; i < kLines * kBlock; i++)
      winsorised += min(gradient(i / kBlock, i % kBlock), mean);
    const AggregatedAtomics all(0);
    all.add_small(sums.gradients, small_fixed(mean));
    all.add_small(sums.winsorised_gradients, small_fixed(winsorised / (kLines * kBlock)));
    all.add_small(sums.rms_gradients, small_fixed(sqrtf(squares / (kLines * kBlock))));
    all.add_small(sums.grid_gradients, small_fixed(on_grid));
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

  template <typename Read>
  HOST_DEVICE static Block block_at(Position corner, Read read) {
    Block block;
    UNROLL
    for (int i = 0; i < kBlockSize; i++)
      block.rows[i / kBlock][i % kBlock] = read(corner.x + i % kBlock, corner.y + i / kBlock);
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
    for (int i = 0; i < kBlockSize; i++) {
      const int x = i % kBlock;
      const int y = i / kBlock;
      block.rows[y][x] -= tiles[y / kTile * 2 + x / kTile].rows[y % kTile][x % kTile];
    }
  }

  // In a smaller plane, the block is the one with the same centre as the luma patch.
  HOST_DEVICE void add_patch(Position index, int channel, Set set, Signal signal,
                             bool is_shape) const {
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
    Block block =
        is_fine ? convert::with_channel(in, channel, 0,
                                        [&](auto read) { return block_at(corner, read); })
                : block_at(corner, [&](int x, int y) { return tile_means[channel].at(x, y); });
    SetSums& own = sums->sets[channel][set];
    float gain = convert::noise_channel(in, channel) == 0 ? patch.clipping_gain : 1;
    if (signal == kDifference) {
      const Position tile = is_fine ? Position{corner.x / kTile, corner.y / kTile} : corner;
      const float change =
          tile_means[channel].at(tile.x, tile.y) - previous_tile_means[channel].at(tile.x, tile.y);
      if (is_shape && fabsf(change) < kSameMean) AggregatedAtomics(0).add_small(own.repeats, 1);
      const MotionVector motion = field.nearest((centre.x + kMotionStep / 2) / kMotionStep,
                                                (centre.y + kMotionStep / 2) / kMotionStep);
      subtract_previous(is_fine ? previous_input[channel] : previous_tile_means[channel], shift,
                        corner, motion, block);
      // The difference holds the noise of two frames.
      gain *= kInvSqrt2;
    }
    if (!is_shape) return add_spectrum(block, gain, patch.bin, own.signals[signal]);
    add_shape(block, corner, own.signals[signal]);
    if (signal == kFrame) AggregatedAtomics(patch.bin).add_small(own.patches[patch.bin], 1);
  }

  HOST_DEVICE void operator()(int x, int y, int depth) const {
    const int z = depth / kParts;
    const auto signal = static_cast<Signal>(z % kSignals);
    if (signal == kDifference && field.empty()) return;
    const auto set = static_cast<Set>(z / kSignals % kSets);
    const int selection = set == kCoarse ? kFlat : set;
    const auto count = static_cast<int>(sums->selection.selected_counts[selection]);
    for (int i = y * kPatchesPerRow + x; i < count; i += tuning::kMaxSelectedPatches)
      add_patch(selected.at(i, selection), z / kSignals / kSets, set, signal, depth % kParts == 1);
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
