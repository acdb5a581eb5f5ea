// Adds up the patches' spectra and gradients on the CPU.
#pragma once

#include "kernels/denoise/dct.h"
#include "kernels/denoise/interpolate.h"
#include "kernels/denoise/noise/spectra.h"

namespace cudafilters::denoise::noise::cpu {

// Runs for each signal, in each set of patches, of each channel. No two of those share a sum.
struct SumSpectra {
  PatchSource source;
  // Output. The number of selected patches is read from it.
  FrameSums* sums;

  static void add_spectrum(const Block& block, float gain, int bin, SignalSums& sums) {
    const Block spectrum = dct(block);
    float magnitudes[kBlockSize];
    UNROLL
    for (ptrdiff_t row = 0; row < kBlock; row++)
      store_unaligned(abs_lanes(spectrum.rows[row]) * gain, &magnitudes[row * kBlock]);
    keep_in_memory(magnitudes);
    for (int i = 0; i < kBlockSize; i++) sums.magnitudes[i] += small_fixed(magnitudes[i]);
    float bands[kBands + 1] = {};
    UNROLL
    for (int i = 0; i < kBlockSize; i++) bands[band_of(i)] += magnitudes[i];
    UNROLL
    for (int band = 0; band < kBands; band++) {
      sums.bands[bin][band] += fixed(bands[band]);
      sums.squared_bands[bin][band] += fixed(squared(bands[band]));
    }
  }

  static void add_shape(const Block& block, const PlacedPatch& patch, SignalSums& sums) {
    // The last lane has no line, and is 0.
    const auto across = [&](int y) {
      const F32x8& row = block.rows[y];
      return abs_lanes(F32x8{row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[7]} - row);
    };
    const auto down = [&](int y) { return abs_lanes(block.rows[y + 1] - block.rows[y]); };
    const Position grid = patch.grid_lines();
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
    const float mean = sum_lanes(columns + rows) / kGradients;
    F32x8 winsorised{};
    UNROLL
    for (int y = 0; y < kBlock; y++) {
      winsorised = winsorised + min_lanes(across(y), mean);
      if (y < kBlock - 1) winsorised = winsorised + min_lanes(down(y), mean);
    }
    sums.gradients += small_fixed(mean);
    sums.winsorised_gradients += small_fixed(sum_lanes(winsorised) / kGradients);
    sums.rms_gradients += small_fixed(sqrtf(sum_lanes(squares) / kGradients));
    sums.grid_gradients += small_fixed(sum_lanes(on_grid) / kBlock);
    sums.grid_lines += patch.grid_line_count();
    sums.skewnesses += small_fixed(skewness(block) + kMaxSkewness);
  }

  static float skewness(const Block& block) {
    F32x8 sums{};
    for (const F32x8& row : block.rows) sums = sums + row;
    const float mean = sum_lanes(sums) / kBlockSize;
    F32x8 squares{};
    F32x8 cubes{};
    for (const F32x8& row : block.rows) {
      squares = squares + (row - mean) * (row - mean);
      cubes = cubes + (row - mean) * (row - mean) * (row - mean);
    }
    return skewness_of(sum_lanes(squares), sum_lanes(cubes));
  }

  // read(x, y) gives four samples.
  template <typename Read>
  static Block block_at(Position corner, Read read) {
    Block block;
    UNROLL
    for (int y = 0; y < kBlock; y++)
      block.rows[y] = joined(read(corner.x, corner.y + y), read(corner.x + kTile, corner.y + y));
    return block;
  }

  static void subtract_previous(const Table<float>& previous, Subsampling shift, Position corner,
                                MotionVector motion, Block& block) {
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

  void add_patch(const PlacedPatch& patch, int channel, Signal signal, SetSums& own) const {
    Block block =
        patch.is_fine
            ? convert::with_channel<F32x4>(source.in, channel, 0,
                                           [&](auto read) { return block_at(patch.corner, read); })
            : block_at(patch.corner, [&](int x, int y) {
                return load_unaligned<F32x4>(&source.tile_means[channel].at(x, y));
              });
    if (signal == kDifference) {
      own.repeats += source.is_repeat(patch, channel) ? 1 : 0;
      subtract_previous(source.previous(patch, channel), patch.shift, patch.corner,
                        source.motion(patch), block);
    } else {
      own.patches[patch.bin]++;
    }
    add_spectrum(block, patch.gain(signal), patch.bin, own.signals[signal]);
    add_shape(block, patch, own.signals[signal]);
  }

  void operator()(int /*x*/, int /*y*/, int z) const {
    const auto [channel, set, signal] = Sum::numbered(z);
    for (int i = 0; i < source.count(*sums, channel, set, signal); i++)
      add_patch(source.place(i, channel, set), channel, signal, sums->sets[channel][set]);
  }
};

}  // namespace cudafilters::denoise::noise::cpu
