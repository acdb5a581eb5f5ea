// Adds up the magnitudes of the flat patches' DCT coefficients: in the frame, and in its
// motion-compensated difference from the previous one.
//
// That is done at two scales. A coarse block is the means of 8x8 tiles, and shows blotches that are
// too large for a fine one.
#pragma once

#include <cstring>

#include "kernels/denoise/convert/read.h"
#include "kernels/denoise/dct.h"
#include "kernels/denoise/interpolate.h"
#include "kernels/denoise/noise/patches.h"

namespace cudafilters::denoise::noise {

// The sums are in fixed point, so they do not depend on the order in which patches are added.
constexpr float kStepsPerLevel = 4096;
enum Signal { kFrame, kDifference, kSignals };
enum Scale { kFine, kCoarse, kScales };

// For the patches in one bin of brightness. A patch's value in a band is the sum of its magnitudes.
struct BinSums {
  AtomicSum patches;
  AtomicSum bands[kSignals][kBands];
  AtomicSum squared_bands[kSignals][kBands];
};

struct SpectrumSums {
  AtomicSum repeats;  // patches whose first tile has the same mean as in the previous frame
  AtomicSum magnitudes[kSignals][kBlockSize];
  BinSums bins[kBrightnessBins];
};

// Everything that the kernels add to. It is zero between frames.
struct FrameSums {
  Selection selection;
  SpectrumSums spectra[kMaxChannels][kScales];
};

// Runs for each tile of each channel.
struct AverageTiles {
  Image in;
  // Output.
  Planes tile_means;

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!tile_means[channel].contains(x, y)) return;
    tile_means[channel].at(x, y) = convert::read_tile(in, x, y, channel, 0).mean();
  }
};

// x and y number the selected patches, and z is the channel, the scale and the signal.
struct SumSpectra {
  static constexpr int kPatchesPerRow = 256;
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
  const Position* selected;
  // Output. The number of selected patches is read from it.
  FrameSums* sums;

  HOST_DEVICE static AtomicSum fixed(float levels) {
    return static_cast<int64_t>(rintf(levels * kStepsPerLevel));
  }

  HOST_DEVICE static void add(const Block& block, float gain, Signal signal, int bin,
                              SpectrumSums& sums) {
    const Block spectrum = dct(block);
    const AggregatedAtomics all(0);
    float bands[kBands] = {};
    UNROLL
    for (int i = 1; i < kBlockSize; i++) {
      const float magnitude = fabsf(spectrum.rows[i / kBlock][i % kBlock]) * gain;
      all.add_small(sums.magnitudes[signal][i],
                    static_cast<int>(rintf(magnitude * kStepsPerLevel)));
      bands[band_of(i)] += magnitude;
    }
    const AggregatedAtomics in_bin(bin);
    if (signal == kFrame) in_bin.add_small(sums.bins[bin].patches, 1);
    UNROLL
    for (int band = 0; band < kBands; band++) {
      in_bin.add(sums.bins[bin].bands[signal][band], fixed(bands[band]));
      in_bin.add(sums.bins[bin].squared_bands[signal][band], fixed(squared(bands[band])));
    }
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
  HOST_DEVICE void add_patch(Position index, int channel, Scale scale, Signal signal) const {
    const bool is_fine = scale == kFine;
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
    SpectrumSums& own = sums->spectra[channel][scale];
    float gain = convert::noise_channel(in, channel) == 0 ? patch.clipping_gain : 1;
    if (signal == kDifference) {
      const Position tile = is_fine ? Position{corner.x / kTile, corner.y / kTile} : corner;
      if (tile_means[channel].at(tile.x, tile.y) == previous_tile_means[channel].at(tile.x, tile.y))
        AggregatedAtomics(0).add_small(own.repeats, 1);
      const MotionVector motion = field.nearest((centre.x + kMotionStep / 2) / kMotionStep,
                                                (centre.y + kMotionStep / 2) / kMotionStep);
      subtract_previous(is_fine ? previous_input[channel] : previous_tile_means[channel], shift,
                        corner, motion, block);
      // The difference holds the noise of two frames.
      gain *= kInvSqrt2;
    }
    add(block, gain, signal, patch.bin, own);
  }

  HOST_DEVICE void operator()(int x, int y, int z) const {
    const auto signal = static_cast<Signal>(z % kSignals);
    if (signal == kDifference && field.empty()) return;
    for (unsigned i = y * kPatchesPerRow + x; i < sums->selection.selected_count;
         i += tuning::kMaxFlatPatches) {
      add_patch(selected[i], z / kSignals / kScales, static_cast<Scale>(z / kSignals % kScales),
                signal);
    }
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
