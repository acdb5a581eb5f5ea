// A Kalman filter for each DCT coefficient of overlapping blocks.
//
// The state is the running mean, the measurement is the new frame, and the residual is their
// difference. In units of one frame's noise, with a prior variance P and a process noise Q,
//
//   1 - K = 1 / (1 + P + Q)    and    new mean = frame - (1 - K) * residual.
//
// Q is estimated from the residual: power beyond what noise explains is a real change. Spectra are
// whitened for that, so that noise has a variance of 1 at every frequency.
#pragma once

#include "kernels/core/team.h"
#include "kernels/denoise/moments.h"
#include "kernels/denoise/temporal/merge.h"

namespace cudafilters::denoise::temporal {

constexpr float kMinVariance = 1 / tuning::kMaxFrames;

// A block's neighbourhood is itself and the eight that border it without overlap. Past the plane's
// edge, the nearest block stands in.
constexpr int kNeighbours = 9;
constexpr int kNeighbourStep = kBlock / kTile;

// The lowest frequency of a block's whitened residual. `relative_sigma` is its level for the merge.
HOST_DEVICE inline float whitened_brightness(const MergeInput& in, int x, int y, int channel,
                                             float relative_sigma) {
  float sum = 0;
  UNROLL
  for (int i = 0; i < 4; i++) sum += in.prediction.residuals[channel].at(x + i % 2, y + i / 2).mean;
  const NoiseProfile& profile = in.noise.profiles[channel];
  return sum * (kBlock / 4.0F) / (profile.sqrt_psd[0] * profile.sigma * relative_sigma);
}

// What is known of a block without its spectrum.
struct alignas(16) BlockModel {
  // These are the powers up to which noise explains the whole block, and one frequency.
  float block_margin, frequency_margin;
  // This is 1 + P + Q, with only the part of Q that a change in brightness gives every frequency.
  float variance;
  // The lowest frequency has this much more Q.
  float brightness_noise;

  // The sum 1 + P + Q that all frequencies share, for the block's mean power.
  [[nodiscard]] HOST_DEVICE float shared_variance(float power) const {
    return variance + tuning::kBlockWeight * max(power - block_margin, 0.0F);
  }
};

class BlockPrior {
 public:
  // `brightness` is the mean of whitened_brightness() over the neighbourhood.
  HOST_DEVICE BlockPrior(const MergeInput& in, int x, int y, int channel, const Levels& level,
                         float brightness) {
    const NoiseProfile& profile = in.noise.profiles[channel];
    float frame_difference = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
      const TilePrior tile = in.prediction.priors[channel].at(x + i % 2, y + i / 2);
      variance_ += tile.variance / 4;
      frame_difference += tile.frame_difference / 4;
    }
    variance_ = max(variance_, kMinVariance);
    decorrelation_ = min(
        frame_difference / (tuning::kIndependentDifference * squared(profile.sigma * level.noise)),
        1.0F);
    brightness_excess_ =
        max(squared(brightness) - tuning::kBrightnessMargin * expected() / kNeighbours, 0.0F);
    brightness_change_ =
        sqrtf(brightness_excess_) * profile.sqrt_psd[0] * profile.sigma * level.merge / kBlock;

    const Subsampling shift = in.noise.subsampling[channel];
    const MotionVector motion = in.prediction.motion.nearest(
        ((x + 1) * kTile << shift.x) / kMotionStep, ((y + 1) * kTile << shift.y) / kMotionStep);
    is_still_ = motion == MotionVector{};
  }

  // This is 1 if the noise is independent of the previous frame's, and 0 if a codec repeated it.
  [[nodiscard]] HOST_DEVICE float decorrelation() const { return decorrelation_; }
  // In levels, beyond what noise explains.
  [[nodiscard]] HOST_DEVICE float brightness_change() const { return brightness_change_; }

  [[nodiscard]] HOST_DEVICE BlockModel model() const {
    // Even a repeated block gets some gain, or a change too small to detect would never enter the
    // mean.
    return {tuning::kBlockMargin * expected(),
            (is_still_ ? tuning::kStillFrequencyMargin : tuning::kFrequencyMargin) * expected(),
            1 + max(decorrelation_ * variance_, kMinVariance) +
                squared(brightness_change_ / tuning::kLevelsPerProcessNoise),
            tuning::kBrightnessWeight * brightness_excess_};
  }

 private:
  // The residual's power if nothing has changed.
  [[nodiscard]] HOST_DEVICE float expected() const { return 1 + variance_; }

  float variance_ = 0;
  float decorrelation_, brightness_excess_, brightness_change_;
  bool is_still_;
};

// Runs for each voter, which is a block of luma. Its team shares out the neighbourhood.
struct VoteOnSceneChange {
  static constexpr int kTeamSize = 16;

  MergeInput in;

  HOST_DEVICE void operator()(int column, int row, int /*z*/) const {
    using Neighbours = Team<kTeamSize>;
    if (in.noise.profiles[0].sigma == 0) return;
    const int x = column * tuning::kSceneVoteStep;
    const int y = row * tuning::kSceneVoteStep;
    float sum = 0;
    for (int i = Neighbours::rank(); i < kNeighbours; i += Neighbours::kSize) {
      const int across = clamp(x + (i % 3 - 1) * kNeighbourStep, 0, in.blocks(0).width - 1);
      const int down = clamp(y + (i / 3 - 1) * kNeighbourStep, 0, in.blocks(0).height - 1);
      sum += whitened_brightness(in, across, down, 0, in.levels.at_block(0, across, down).merge);
    }
    const BlockPrior prior(in, x, y, 0, in.levels.at_block(0, x, y),
                           Neighbours::sum(sum) / kNeighbours);
    if (Neighbours::rank() == 0) in.scene_change.vote(prior.brightness_change());
  }
};

// What the merge did to a block. K is the Kalman gain.
struct BlockGain {
  // The means of 1 - K and of its square over the frequencies, weighted by the noise's PSD.
  float one_minus_gain, squared;
  float decorrelation;

  // The variance of the noise in K * frame + (1 - K) * mean. Noise that a codec has repeated is in
  // both, and adds a covariance.
  [[nodiscard]] HOST_DEVICE float posterior_variance(float prior, float continuity) const {
    const float first = one_minus_gain * continuity;
    const float second = squared * continuity * continuity;
    const float covariance = (1 - decorrelation) * sqrtf(prior);
    return 1 - 2 * first + second * (1 + prior) + 2 * (first - second) * covariance;
  }
};

// Along one axis, the weight of the block that starts at this tile. The block before it has the
// rest. This is half of a Hann window, except at the plane's edges, where there is only one block.
HOST_DEVICE inline F32x4 own_block_weights(int tile, int blocks) {
  if (tile == 0 || tile == blocks) return F32x4{} + (tile == 0 ? 1.0F : 0.0F);
  return F32x4{0.03806023F, 0.30865828F, 0.69134172F, 0.96193977F};
}

}  // namespace cudafilters::denoise::temporal
