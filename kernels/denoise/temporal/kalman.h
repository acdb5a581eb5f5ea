// A Kalman filter for each DCT coefficient of overlapping blocks.
//
// The state is the running mean, the measurement is the new frame, and the residual is their
// difference. In units of one frame's noise, with a prior variance P and a process noise Q,
//
//   1 - K = 1 / (1 + P + Q)    and    new mean = frame - (1 - K) * residual.
//
// Q is estimated from the residual: power beyond what noise explains is a real change.
#pragma once

#include "kernels/core/bf16x8.h"
#include "kernels/denoise/dct.h"
#include "kernels/denoise/temporal/filter.h"
#include "kernels/denoise/temporal/scene_change.h"
#include "kernels/denoise/tile.h"

namespace cudafilters::denoise::temporal {

constexpr float kMinVariance = 1 / tuning::kMaxFrames;

HOST_DEVICE inline F32x8 sqrt_psd_row(const NoiseProfile& profile, ptrdiff_t row) {
  return as_f32x8(profile.sqrt_psd[row * kBlock]);
}

// The noise's sigma in levels, for one row of a block's frequencies.
HOST_DEVICE inline F32x8 sigma_row(const NoiseProfile& profile, float relative_sigma, int row) {
  return sqrt_psd_row(profile, row) * (profile.sigma * relative_sigma);
}

// Runs for each block of each channel.
struct TransformResidual {
  Planes residual;
  FrameNoise noise;
  LevelMap levels;
  // Outputs.
  BlockRows spectra;         // whitened: noise has a variance of 1 at every frequency
  SceneChange scene_change;  // is cleared here, which saves a launch

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (x == 0 && y == 0 && channel == 0) scene_change.clear();
    const NoiseProfile& profile = noise.profiles[channel];
    if (!spectra[channel].contains(x, y * kBlock) || profile.sigma == 0) return;
    Block block;
    UNROLL
    for (int row = 0; row < kBlock; row++)
      block.rows[row] = as_f32x8(residual[channel].at(x * kTile, y * kTile + row));
    const Block spectrum = dct(block);
    const float relative_sigma = levels.at_block(channel, x, y).merge;
    UNROLL
    for (int row = 0; row < kBlock; row++) {
      spectra[channel].at(x, y * kBlock + row) =
          Bf16x8(spectrum.rows[row] / sigma_row(profile, relative_sigma, row));
    }
  }
};

// Runs for each block of each channel, and multiplies its residual by 1 - K.
struct FilterResidual {
  BlockRows spectra;
  PerChannel<Table<TilePrior>> priors;
  MotionField field;
  FrameNoise noise;
  LevelMap levels;
  // Outputs.
  BlockRows corrections;  // samples, in units of sigma
  PerChannel<Table<BlockGain>> gains;
  SceneChange scene_change;

  // The spectra of a block and the eight that border it.
  class Neighbourhood {
   public:
    static constexpr int kBlocks = 9;

    HOST_DEVICE Neighbourhood(const Table<Bf16x8>& spectra, Size blocks, int x, int y)
        : pitch_(spectra.width) {
      UNROLL
      for (int i = 0; i < kBlocks; i++) {
        firsts_[i] = &spectra.at(clamp(x + (i % 3 - 1) * 2, 0, blocks.width - 1),
                                 clamp(y + (i / 3 - 1) * 2, 0, blocks.height - 1) * kBlock);
      }
    }

    // The mean of their lowest frequency.
    [[nodiscard]] HOST_DEVICE float brightness() const {
      float sum = 0;
      UNROLL
      for (const Bf16x8* first : firsts_) sum += first->unpacked()[0];
      return sum * (1.0F / kBlocks);
    }

    // The mean square of each frequency in a row.
    [[nodiscard]] HOST_DEVICE F32x8 power(int row) const {
      F32x8 sum{};
      UNROLL
      for (const Bf16x8* first : firsts_) {
        const F32x8 values = first[row * pitch_].unpacked();
        sum = sum + values * values;
      }
      return sum * (1.0F / kBlocks);
    }

   private:
    const Bf16x8* firsts_[kBlocks];
    ptrdiff_t pitch_;
  };

  [[nodiscard]] HOST_DEVICE bool is_still(int x, int y, int channel) const {
    const Subsampling shift = noise.subsampling[channel];
    const MotionVector motion = field.nearest(((x + 1) * kTile << shift.x) / kMotionStep,
                                              ((y + 1) * kTile << shift.y) / kMotionStep);
    return motion.x == 0 && motion.y == 0;
  }

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    const NoiseProfile& profile = noise.profiles[channel];
    if (!gains[channel].contains(x, y) || profile.sigma == 0) return;
    const Size blocks{gains[channel].width, gains[channel].height};
    float prior_variance = 0;
    float frame_difference = 0;
    for (int i = 0; i < 4; i++) {
      prior_variance += priors[channel].at(x + i % 2, y + i / 2).variance / 4;
      frame_difference += priors[channel].at(x + i % 2, y + i / 2).frame_difference / 4;
    }
    prior_variance = max(prior_variance, kMinVariance);
    const Levels level = levels.at_block(channel, x, y);
    const float relative_sigma = level.merge;
    const float decorrelation = min(
        frame_difference / (tuning::kIndependentDifference * squared(profile.sigma * level.noise)),
        1.0F);

    Block block;
    F32x8 power{};
    UNROLL
    for (int row = 0; row < kBlock; row++) {
      block.rows[row] = spectra[channel].at(x, y * kBlock + row).unpacked();
      power = power + block.rows[row] * block.rows[row];
    }
    // This is the residual's power if nothing has changed.
    const float expected = 1 + prior_variance;
    const float block_excess =
        max(sum_lanes(power) / kBlockSize - tuning::kBlockMargin * expected, 0.0F);
    const Neighbourhood around(spectra[channel], blocks, x, y);
    const float brightness_excess =
        max(squared(around.brightness()) -
                tuning::kBrightnessMargin * expected / Neighbourhood::kBlocks,
            0.0F);
    const float brightness_change =
        sqrtf(brightness_excess) * sigma_row(profile, relative_sigma, 0)[0] / kBlock;
    if (channel == 0) scene_change.vote(x, y, brightness_change);

    // This is P, and the part of Q that all frequencies share. Even a repeated block gets some
    // gain, or a change too small to detect would never enter the mean.
    const float block_variance = max(decorrelation * prior_variance, kMinVariance) +
                                 tuning::kBlockWeight * block_excess +
                                 squared(brightness_change / tuning::kLevelsPerProcessNoise);
    const float margin =
        is_still(x, y, channel) ? tuning::kStillFrequencyMargin : tuning::kFrequencyMargin;
    F32x8 sums{};
    F32x8 squares{};
    UNROLL
    for (int row = 0; row < kBlock; row++) {
      const F32x8 excess = around.power(row) - margin * expected;
      F32x8 process_noise = max_lanes(excess, 0) * tuning::kFrequencyWeight;
      if (row == 0) process_noise[0] += tuning::kBrightnessWeight * brightness_excess;
      const F32x8 one_minus_gain = (F32x8{} + 1.0F) / (process_noise + (1 + block_variance));
      // Multiplying by this undoes the whitening too.
      const F32x8 sqrt_psd = sqrt_psd_row(profile, row);
      const F32x8 factor = one_minus_gain * sqrt_psd;
      block.rows[row] = block.rows[row] * factor * relative_sigma;
      sums = sums + factor * sqrt_psd;
      squares = squares + factor * factor;
    }
    const Block correction = inverse_dct(block);
    UNROLL
    for (int row = 0; row < kBlock; row++)
      corrections[channel].at(x, y * kBlock + row) = Bf16x8(correction.rows[row]);
    gains[channel].at(x, y) = {sum_lanes(sums) / kBlockSize, sum_lanes(squares) / kBlockSize,
                               decorrelation};
  }
};

// Runs for each tile of each channel. It blends the corrections of the four blocks that overlap the
// tile, and subtracts them from the input.
struct UpdateMean {
  Planes input;
  bool restarts;  // If so, the mean becomes the input, and the next four are not read.
  BlockRows corrections;
  PerChannel<Table<BlockGain>> gains;
  PerChannel<Table<TilePrior>> priors;
  SceneChange scene_change;
  const NoiseProfile* profiles;
  // Output.
  RunningMean updated;

  // The variance of the noise in K * frame + (1 - K) * mean. Noise that a codec has repeated is in
  // both, and adds a covariance.
  HOST_DEVICE static float posterior_variance(BlockGain gain, float prior, float continuity) {
    gain.one_minus_gain *= continuity;
    gain.squared *= continuity * continuity;
    const float covariance = (1 - gain.decorrelation) * sqrtf(prior);
    return 1 - 2 * gain.one_minus_gain + gain.squared * (1 + prior) +
           2 * (gain.one_minus_gain - gain.squared) * covariance;
  }

  // Along one axis, the weight of the block that starts at this tile. The block before it has the
  // rest. This is half of a Hann window, except at the plane's edges, where there is only one
  // block.
  HOST_DEVICE static F32x4 own_block_weights(int tile, int blocks) {
    if (tile == 0 || tile == blocks) return F32x4{} + (tile == 0 ? 1.0F : 0.0F);
    return F32x4{0.03806023F, 0.30865828F, 0.69134172F, 0.96193977F};
  }

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!has_tile(input[channel], x, y)) return;
    const Tile samples = load_tile(input[channel], x, y);
    Tile correction{};
    float variance = 1;
    const float continuity = restarts || !profiles[0].continues ? 0 : scene_change.continuity();
    if (continuity > 0 && profiles[channel].sigma > 0) {
      const F32x4 own_across = own_block_weights(x, gains[channel].width);
      const F32x4 own_down = own_block_weights(y, gains[channel].height);
      const float prior = max(priors[channel].at(x, y).variance, kMinVariance);
      variance = 0;
      UNROLL
      for (int i = 0; i < 4; i++) {
        const int left = i % 2;
        const int above = i / 2;
        if (!gains[channel].contains(x - left, y - above)) continue;
        const F32x4 across = left == 0 ? own_across : own_across * -1.0F + 1.0F;
        const F32x4 down = above == 0 ? own_down : own_down * -1.0F + 1.0F;
        UNROLL
        for (int row = 0; row < kTile; row++) {
          const F32x8 whole = corrections[channel]
                                  .at(x - left, (y - above) * kBlock + above * kTile + row)
                                  .unpacked();
          const F32x4 half = {whole[4 * left], whole[4 * left + 1], whole[4 * left + 2],
                              whole[4 * left + 3]};
          correction.rows[row] = correction.rows[row] + half * across * down[row];
        }
        variance += sum_lanes(across) * sum_lanes(down) / (kTile * kTile) *
                    posterior_variance(gains[channel].at(x - left, y - above), prior, continuity);
      }
    }
    store_tile(updated.mean[channel], x, y,
               samples + correction * (-continuity * profiles[channel].sigma));
    updated.variances[channel].at(x, y) = clamp(variance, 0.0F, 1.0F);
  }
};

}  // namespace cudafilters::denoise::temporal
