// Chooses, for each region, how much is added back to the estimate.
#pragma once

#include "kernels/denoise/blend/removal.h"

namespace cudafilters::denoise::blend {

// Each weight is from 0 to 1, and says how much of this is added to the estimate.
struct alignas(16) Weights {
  float removed;          // all that was removed; the other three apply to the rest
  float spots;            // removed spots that are too strong for noise
  float low_frequencies;  // the means of the removed tiles
  float previous;         // the previous output's small differences from the estimate
  // The variance of the region's noise, in a sample and in the sum of 2x2 samples.
  float variance, spot_variance;

  HOST_DEVICE static Weights none() { return {0, 0, 0, 0, 1, 1}; }
};

// The statistics of a region, relative to what noise alone would give.
struct BlendFeatures {
  Evidence evidence;
  PerChannel<Removals> removals;

  [[nodiscard]] HOST_DEVICE bool continues(int channel) const {
    return evidence.prediction.continues(evidence.noise.profiles[channel]);
  }

  // The strength counts as a part of the noise here, or the blend would undo it.
  [[nodiscard]] HOST_DEVICE Context local_noise(int x, int y, int channel) const {
    const NoiseProfile& profile = evidence.noise.profiles[channel];
    return profile.context.scaled(evidence.levels.regions[channel].at(x, y).noise * profile.peak *
                                  profile.strength);
  }

  // `tiles` are the channel's removals, or a copy of those round the region.
  template <typename Tiles, typename MakeList>
  [[nodiscard]] HOST_DEVICE auto of(int x, int y, int channel, const Tiles& tiles,
                                    MakeList make_list) const {
    const Context local = local_noise(x, y, channel);
    const Levels levels = evidence.levels.regions[channel].at(x, y);
    const Removal own = pooled<2>(tiles, x, y);
    const Removal around = pooled<4>(tiles, x, y);
    auto features = make_list();
    UNROLL
    for (int i = 0; i < kContextFeatures; i++) features.add(local.features[i]);
    features.add(
        log_share(squared(evidence.noise.profiles[channel].boost * levels.fine / levels.noise), 1));
    add_removed(own, 4, local, features);
    add_removed(around, 16, local, features);
    if (!continues(channel)) return features.values();

    add_change(own, 4, local, features);
    add_change(around, 16, local, features);
    float variance = 0;
    float frame_difference = 0;
    visit_tiles<2>(x, y, [&](int across, int down) {
      variance += evidence.variances[channel].nearest(across, down) / 4;
      frame_difference +=
          evidence.prediction.priors[channel].nearest(across, down).frame_difference / 4;
    });
    const RegionMotion motion(evidence.prediction.motion, evidence.noise.subsampling[channel], x,
                              y);
    features.add(Logarithm{levels.merge / levels.noise}, log_share(variance, 1),
                 log_share(frame_difference, squared(local.sigma)), motion.speed,
                 motion.wide_speed);
    return features.values();
  }

  HOST_DEVICE Values<kBlendFeatures> operator()(int x, int y, int channel) const {
    return of(x, y, channel, removals[channel], [] { return Features<kBlendFeatures>(); });
  }

 private:
  template <int kSide, typename Tiles>
  HOST_DEVICE static Removal pooled(const Tiles& tiles, int x, int y) {
    Removal mean{};
    visit_tiles<kSide>(x, y, [&](int across, int down) {
      mean.add(removal_at(tiles, across, down), 1.0F / (kSide * kSide));
    });
    return mean;
  }

  template <typename List>
  HOST_DEVICE static void add_moments(const Moments& moments, float tiles, const Context& local,
                                      List& features) {
    const float tile_variance = local.variances[kLowest] / (kTile * kTile);
    // A steady output changes by far less than the noise, so the references are lowered.
    features.add(log_share(moments.square, squared(local.sigma) / 4),
                 log_share(moments.squared_tile_mean, tile_variance / 4),
                 log_share(squared(moments.mean), tile_variance / tiles),
                 moments.log_kurtosis(squared(local.sigma)));
  }

  HOST_DEVICE static float correlation(float product, float first, float second,
                                       const Context& local) {
    const float floor = 0.01F * squared(local.sigma);
    return product / sqrtf((first + floor) * (second + floor));
  }

  template <typename List>
  HOST_DEVICE static void add_removed(const Removal& of, float tiles, const Context& local,
                                      List& features) {
    add_moments(of.removed, tiles, local, features);
    features.add(log_share(of.products.detail, squared(local.sigma)),
                 correlation(of.products.removed_times_detail, of.removed.square,
                             of.products.detail, local));
  }

  template <typename List>
  HOST_DEVICE static void add_change(const Removal& of, float tiles, const Context& local,
                                     List& features) {
    add_moments(of.change, tiles, local, features);
    features.add(
        correlation(of.products.removed_times_change, of.removed.square, of.change.square, local));
  }
};

// Runs for each region of each channel.
struct ChooseWeights {
  static constexpr bool kNeedsWholeWarps = true;

  BlendFeatures features;
  const Fitted* fitted;
  // Output.
  PerChannel<Table<Weights>> weights;

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!clamp_lane_to_row(weights[channel], x, y)) return;
    if (!features.evidence.noise.profiles[channel].is_measured) {
      weights[channel].at(x, y) = Weights::none();
      return;
    }
    const Context local = features.local_noise(x, y, channel);
    store(x, y, channel, local, fitted->blend(features(x, y, channel)));
  }

  HOST_DEVICE void store(int x, int y, int channel, const Context& local,
                         const Values<4>& outputs) const {
    // Where a video's noise is well known, what stands out from it is likely to be real.
    const float lean = features.continues(channel)
                           ? 1 - ramp(local.uncertainty, tuning::kLeanFadeFrom, tuning::kLeanFadeTo)
                           : 0;
    weights[channel].at(x, y) = {
        .removed = sigmoid(outputs[0]),
        .spots = sigmoid(outputs[1] + lean * tuning::kSpotLean),
        .low_frequencies = sigmoid(outputs[2] + lean * tuning::kLowFrequencyLean),
        .previous =
            features.continues(channel) ? tuning::kMaxPreviousWeight * sigmoid(outputs[3]) : 0,
        .variance = squared(local.sigma),
        // These are the shares of such a sum's response that lie in each band, times four.
        .spot_variance = 1.2F * local.variances[kLowest] + 1.19F * local.variances[kLow] +
                         1.23F * local.variances[kMiddle] + 0.38F * local.variances[kHigh]};
  }
};

}  // namespace cudafilters::denoise::blend
