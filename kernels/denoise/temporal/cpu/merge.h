// The merge on the CPU, in three kernels that each pass over the frame.
#pragma once

#include "kernels/core/cpu/bf16x8.h"
#include "kernels/denoise/dct.h"
#include "kernels/denoise/temporal/filter.h"
#include "kernels/denoise/temporal/kalman.h"

namespace cudafilters::denoise::temporal::cpu {

inline F32x8 sqrt_psd_row(const NoiseProfile& profile, ptrdiff_t row) {
  return as_f32x8(profile.sqrt_psd[row * kBlock]);
}

// Runs for each block of each channel.
struct TransformResidual {
  MergeInput in;
  // Output.
  BlockRows spectra;  // whitened

  void operator()(int x, int y, int channel) const {
    const NoiseProfile& profile = in.noise.profiles[channel];
    if (!spectra[channel].contains(x, y * kBlock) || profile.sigma == 0) return;
    Block block;
    UNROLL
    for (int row = 0; row < kBlock; row++)
      block.rows[row] = as_f32x8(in.residual.planes[channel].at(x * kTile, y * kTile + row));
    const Block spectrum = dct(block);
    const float sigma = profile.sigma * in.levels.at_block(channel, x, y).merge;
    UNROLL
    for (int row = 0; row < kBlock; row++) {
      spectra[channel].at(x, y * kBlock + row) =
          Bf16x8(spectrum.rows[row] / (sqrt_psd_row(profile, row) * sigma));
    }
  }
};

// The spectra of a block's neighbourhood.
class Neighbourhood {
 public:
  Neighbourhood(const Table<Bf16x8>& spectra, Size blocks, int x, int y) : pitch_(spectra.width) {
    UNROLL
    for (int i = 0; i < kNeighbours; i++) {
      firsts_[i] =
          &spectra.at(clamp(x + (i % 3 - 1) * kNeighbourStep, 0, blocks.width - 1),
                      clamp(y + (i / 3 - 1) * kNeighbourStep, 0, blocks.height - 1) * kBlock);
    }
  }

  // The mean of their lowest frequency.
  [[nodiscard]] float brightness() const {
    float sum = 0;
    UNROLL
    for (const Bf16x8* first : firsts_) sum += first->unpacked()[0];
    return sum * (1.0F / kNeighbours);
  }

  // The mean square of each frequency in a row.
  [[nodiscard]] F32x8 power(int row) const {
    F32x8 sum{};
    UNROLL
    for (const Bf16x8* first : firsts_) {
      const F32x8 values = first[row * pitch_].unpacked();
      sum = sum + values * values;
    }
    return sum * (1.0F / kNeighbours);
  }

 private:
  const Bf16x8* firsts_[kNeighbours];
  ptrdiff_t pitch_;
};

// Runs for each block of each channel, and multiplies its residual by 1 - K.
struct FilterResidual {
  MergeInput in;
  BlockRows spectra;
  // Outputs.
  BlockRows corrections;  // samples, in units of sigma
  PerChannel<Table<BlockGain>> gains;

  void operator()(int x, int y, int channel) const {
    const NoiseProfile& profile = in.noise.profiles[channel];
    if (!gains[channel].contains(x, y) || profile.sigma == 0) return;
    Block block;
    F32x8 power{};
    UNROLL
    for (int row = 0; row < kBlock; row++) {
      block.rows[row] = spectra[channel].at(x, y * kBlock + row).unpacked();
      power = power + block.rows[row] * block.rows[row];
    }
    const Neighbourhood around(spectra[channel], in.blocks(channel), x, y);
    const Levels level = in.levels.at_block(channel, x, y);
    const BlockPrior prior(in, x, y, channel, level, around.brightness());
    const BlockModel model = prior.model();
    const float shared_variance = model.shared_variance(sum_lanes(power) / kBlockSize);

    F32x8 sums{};
    F32x8 squares{};
    UNROLL
    for (int row = 0; row < kBlock; row++) {
      F32x8 process_noise =
          max_lanes(around.power(row) - model.frequency_margin, 0) * tuning::kFrequencyWeight;
      if (row == 0) process_noise[0] += model.brightness_noise;
      const F32x8 one_minus_gain = (F32x8{} + 1.0F) / (process_noise + shared_variance);
      // Multiplying by this undoes the whitening too.
      const F32x8 sqrt_psd = sqrt_psd_row(profile, row);
      const F32x8 factor = one_minus_gain * sqrt_psd;
      block.rows[row] = block.rows[row] * factor * level.merge;
      sums = sums + factor * sqrt_psd;
      squares = squares + factor * factor;
    }
    const Block correction = inverse_dct(block);
    UNROLL
    for (int row = 0; row < kBlock; row++)
      corrections[channel].at(x, y * kBlock + row) = Bf16x8(correction.rows[row]);
    gains[channel].at(x, y) = {sum_lanes(sums) / kBlockSize, sum_lanes(squares) / kBlockSize,
                               prior.decorrelation()};
  }
};

// Runs for each tile of each channel.
struct UpdateMean {
  MergeInput in;
  BlockRows corrections;
  PerChannel<Table<BlockGain>> gains;
  // Output.
  RunningMean updated;

  void operator()(int x, int y, int channel) const {
    if (!has_tile(in.input[channel], x, y)) return;
    const auto correction = [&](int left, int above) {
      Tile part;
      UNROLL
      for (int row = 0; row < kTile; row++) {
        const F32x8 whole = corrections[channel]
                                .at(x - left, (y - above) * kBlock + above * kTile + row)
                                .unpacked();
        part.rows[row] =
            F32x4{whole[4 * left], whole[4 * left + 1], whole[4 * left + 2], whole[4 * left + 3]};
      }
      return part;
    };
    const auto gain = [&](int left, int above) { return gains[channel].at(x - left, y - above); };
    update_tile(in, x, y, channel, in.continuity(channel), in.noise.profiles[channel].sigma,
                correction, gain, updated);
  }
};

}  // namespace cudafilters::denoise::temporal::cpu
