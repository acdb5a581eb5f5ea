// Chooses the noise level that each filter assumes in each region of the frame.
//
// One level does not suit a whole frame. A codec freezes the noise in some blocks and smooths it
// away in others, and what differs from the previous frame where things move is seldom noise.
#pragma once

#include "kernels/denoise/frame_noise.h"
#include "kernels/denoise/moments.h"
#include "kernels/denoise/prediction.h"

namespace cudafilters::denoise::noise {

// The statistics of a region, relative to what noise alone would give.
struct LevelFeatures {
  FrameNoise noise;
  PerChannel<Table<Texture>> textures;
  Prediction prediction;

  // The noise level function, at the region's brightness.
  [[nodiscard]] HOST_DEVICE float level(int x, int y, int channel) const {
    const Subsampling shift = noise.subsampling[channel];
    float sum = 0;
    for (int i = 0; i < 4; i++) {
      sum += textures[0]
                 .nearest(((2 * x + 1) << shift.x) - i % 2, ((2 * y + 1) << shift.y) - i / 2)
                 .mean;
    }
    const float position =
        clamp(brightness_of(sum / 4, noise.colour) * (kBrightnessBins / 256.0F) - 0.5F, 0.0F,
              static_cast<float>(kBrightnessBins - 1));
    const int bin = min(static_cast<int>(position), kBrightnessBins - 2);
    const float* values = noise.profiles[channel].level_function + bin;
    return mix(values[0], values[1], position - static_cast<float>(bin));
  }

  // The tiles are the channel's tables, or copies of their parts round the region.
  template <template <typename> class Tiles, typename MakeList>
  [[nodiscard]] HOST_DEVICE auto of(int x, int y, int channel, const Tiles<Texture>& tiles,
                                    const Tiles<Moments>& residuals, const Tiles<TilePrior>& priors,
                                    MakeList make_list) const {
    const NoiseProfile& profile = noise.profiles[channel];
    const float relative_level = level(x, y, channel) * profile.peak;
    const Context local = profile.context.scaled(relative_level);
    auto features = make_list();
    UNROLL
    for (int i = 0; i < kContextFeatures; i++) features.add(local.features[i]);
    const float mean = tiles.nearest(2 * x, 2 * y).mean;
    features.add(Logarithm{relative_level},
                 channel == 0 ? brightness_of(mean, noise.colour) / kMidLevel : 0);
    add_texture<2>(tiles, x, y, local, features);
    add_texture<4>(tiles, x, y, local, features);
    if (!prediction.continues(profile)) return features.values();

    add_residual<2>(residuals, priors, x, y, local, features);
    add_residual<4>(residuals, priors, x, y, local, features);
    const RegionMotion motion(prediction.motion, noise.subsampling[channel], x, y);
    features.add(motion.speed, motion.spread, motion.wide_speed);
    return features.values();
  }

  HOST_DEVICE Values<kLevelFeatures> operator()(int x, int y, int channel) const {
    return of(x, y, channel, textures[channel], prediction.residuals[channel],
              prediction.priors[channel], [] { return Features<kLevelFeatures>(); });
  }

 private:
  template <int kSide, typename Tiles, typename List>
  HOST_DEVICE static void add_texture(const Tiles& tiles, int x, int y, const Context& local,
                                      List& features) {
    constexpr float kTiles = kSide * kSide;
    // The means are relative to one of them, which keeps their variance from cancelling.
    const float origin = tiles.nearest(2 * x, 2 * y).mean;
    Texture sum{};
    float squared_means = 0;
    Values<4> middle_by_quadrant{};
    Values<4> fine_by_quadrant{};
    int index = 0;
    visit_tiles<kSide>(x, y, [&](int across, int down) {
      const Texture tile = tiles.nearest(across, down);
      sum = {sum.mean + (tile.mean - origin), sum.middle + tile.middle, sum.fine + tile.fine,
             sum.diagonal + tile.diagonal};
      squared_means += squared(tile.mean - origin);
      const int quadrant = index / kSide * 2 / kSide * 2 + index % kSide * 2 / kSide;
      middle_by_quadrant[quadrant] += tile.middle * (4 / kTiles);
      fine_by_quadrant[quadrant] += tile.fine * (4 / kTiles);
      index++;
    });
    const float among_tiles =
        max(squared_means - squared(sum.mean) / kTiles, 0.0F) * (kTile * kTile / (kTiles - 1));
    features.add(log_share(among_tiles, local.variances[kLowest]),
                 log_share(sum.middle / kTiles, local.variances[kLow]),
                 log_share(sum.fine / kTiles, local.variances[kMiddle]),
                 log_share(sum.diagonal / kTiles, local.variances[kHigh]));
    if constexpr (kSide > 2) {
      const auto least = [](const Values<4>& of) {
        return min(min(of[0], of[1]), min(of[2], of[3]));
      };
      features.add(log_share(least(middle_by_quadrant), local.variances[kLow]),
                   log_share(least(fine_by_quadrant), local.variances[kMiddle]));
    }
  }

  template <int kSide, template <typename> class Tiles, typename List>
  HOST_DEVICE static void add_residual(const Tiles<Moments>& residuals,
                                       const Tiles<TilePrior>& priors, int x, int y,
                                       const Context& local, List& features) {
    constexpr float kTiles = kSide * kSide;
    Moments residual{};
    TilePrior prior{};
    visit_tiles<kSide>(x, y, [&](int across, int down) {
      add_scaled(residual, residuals.nearest(across, down), 1 / kTiles);
      const TilePrior own = priors.nearest(across, down);
      prior = {prior.variance + own.variance / kTiles,
               prior.frame_difference + own.frame_difference / kTiles};
    });
    const float variance = squared(local.sigma);
    const float tile_variance = local.variances[kLowest] / (kTile * kTile);
    features.add(log_share(residual.square, variance),
                 log_share(residual.squared_tile_mean, tile_variance),
                 log_share(squared(residual.mean), tile_variance / kTiles),
                 log_share(prior.frame_difference, variance));
    if constexpr (kSide == 2)
      features.add(residual.log_kurtosis(variance), log_share(prior.variance, 1));
  }
};

// Runs for each region of each channel.
struct MapLevels {
  static constexpr bool kNeedsWholeWarps = true;

  LevelFeatures features;
  const Fitted* fitted;
  // Output.
  PerChannel<Table<Levels>> levels;

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!clamp_lane_to_row(levels[channel], x, y)) return;
    const NoiseProfile& profile = features.noise.profiles[channel];
    if (!profile.is_measured) {
      levels[channel].at(x, y) = Levels::uniform();
      return;
    }
    const float level = features.level(x, y, channel);
    store(x, y, channel, profile, level, fitted->levels(features(x, y, channel)));
  }

  HOST_DEVICE void store(int x, int y, int channel, const NoiseProfile& profile, float level,
                         const Values<4>& outputs) const {
    const float limit = logf(tuning::kMaxMergeFactor);
    const float merge = profile.is_plain ? 1 : expf(clamp(outputs[0], -limit, limit));
    const float fine = profile.is_plain ? 1 : sigmoid(outputs[1]);
    levels[channel].at(x, y) = {level, level * merge, level * fine, level * sigmoid(outputs[2])};
  }
};

}  // namespace cudafilters::denoise::noise
