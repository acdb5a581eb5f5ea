// Keeps a running model of the noise, and moves it towards each frame's as far as it is trusted.
//
// Between key frames a codec hides much of the noise, so the model should move little. After a step
// in gain it should move at once. A fitted function chooses the rate, and a cut starts the model
// again.
#pragma once

#include "kernels/denoise/noise/fit.h"

namespace cudafilters::denoise::noise {

// Memory that the warp of one channel shares.
struct TrackScratch {
  decltype(Fitted::cut)::Activations cut;
  decltype(Fitted::noise)::Activations noise;
  decltype(Fitted::rate)::Activations rate;
  NoiseModel latest;
  TrackedNoise track;
};

// Runs for each channel.
struct TrackNoise {
  static constexpr int kTeamSize = kWarpSize;

  FrameSummary frame;
  bool has_previous_frame;
  const Fitted* fitted;
  // This is updated in place.
  TrackedNoise* tracks;

  HOST_DEVICE static Values<kBands> bands_of(const Spectrum& spectrum) {
    Values<kBands> bands;
    UNROLL
    for (int band = 0; band < kBands; band++)
      bands[band] = band_mean(band, [&](int i) { return spectrum[i]; });
    return bands;
  }

  [[nodiscard]] HOST_DEVICE const FittedEstimator& constants() const { return *fitted; }

  [[nodiscard]] HOST_DEVICE float rate(int channel, TrackScratch& own,
                                       const FittedEstimator& functions) const {
    const auto& of = frame.channels[channel].of;
    const TrackedNoise& track = own.track;
    const NoiseModel& latest = own.latest;
    const Values<kBands> before = bands_of(track.model.fine);
    const Values<kBands> now = bands_of(latest.fine);
    const auto relative = [&](const Statistics& statistics) {
      return FrameSummary::bounded(statistics.bands[kLow] - before[kLow]);
    };
    Features<kRateFeatures> features;
    UNROLL
    for (int band = 0; band < kBands; band++)
      features.add(FrameSummary::bounded(now[band] - before[band]));
    features.add(relative(of[kFlat][kFrame]), relative(of[kFlat][kDifference]),
                 relative(of[kTypical][kDifference]), of[kTypical][kDifference].repeats,
                 of[kTypical][kDifference].dispersions[kLow], channel > 0, latest.uncertainty,
                 track.model.uncertainty, track.rate);
    const float logit = functions.rate(features.values(), own.rate)[0];
    return mix(tuning::kMinTrackingRate, 1, sigmoid(logit));
  }

  HOST_DEVICE void describe(int channel, bool continues, bool restarts, TrackedNoise& track) const {
    const auto& of = frame.channels[channel].of;
    const NoiseModel& model = track.model;
    const Values<kBands> bands = bands_of(model.fine);
    const float coarse = band_mean(kLowest, [&](int i) { return model.coarse[i]; });
    const float sigma = overall_sigma([&](int i) { return model.fine[i]; });
    const auto bounded = FrameSummary::bounded;
    team_once([&] {
      for (int band = 0; band < kBands; band++)
        track.context.variances[band] = expf(2 * bands[band]);
      track.context.sigma = sigma;
      track.context.uncertainty = expf(model.uncertainty);
      track.context.features = {
          clamp(logf(sigma), -1.0F, logf(tuning::kMaxFittedSigma)),
          bounded(bands[kLowest] - bands[kLow]),
          bounded(bands[kHigh] - bands[kLow]),
          bounded(coarse - bands[kLowest]),
          model.uncertainty,
          bounded(of[kFlat][kFrame].bands[kLow] - bands[kLow]),
          bounded(of[kTypical][kFrame].bands[kLowest] - bands[kLowest]),
          of[kFlat][kFrame].dispersions[kMiddle],
          bounded(of[kFlat][kFrame].blockiness),
          of[kFlat][kFrame].skewness,
          frame.channels[channel].noise_free_share,
          of[kFlat][continues ? kDifference : kFrame].winsorised_gradient,
          continues ? of[kFlat][kDifference].dispersions[kLow] : 0,
          continues ? bounded(of[kTypical][kDifference].bands[kLow] - bands[kLow]) : 0,
          continues ? of[kTypical][kDifference].repeats : 0,
          continues ? 1.0F : 0.0F,
          channel > 0 ? 1.0F : 0.0F};
      for (int i = tuning::kMedianFrames - 1; i >= 0; i--)
        track.recent_sigmas[i] = i == 0 || restarts ? sigma : track.recent_sigmas[i - 1];
    });
  }

  HOST_DEVICE void update(int channel, TrackScratch& own, const FittedEstimator& functions) const {
    const Summary& summary = frame.channels[channel];
    TrackedNoise& track = own.track;
    const bool is_repeat =
        frame.channels[0].of[kFlat][kDifference].repeats > tuning::kRepeatShare &&
        frame.channels[0].of[kTypical][kDifference].repeats > tuning::kRepeatShare;
    const bool continues =
        has_previous_frame && (is_repeat || functions.cut(frame.features(0, true), own.cut)[0] < 0);
    const bool restarts = !continues || !track.is_noisy;
    const bool is_noisy = summary.flat_patches > 0;
    team_once([&] {
      track.age = restarts ? 0 : track.age + 1;
      track.continues = continues;
      track.is_noisy = is_noisy;
    });
    // A frame that repeats the previous one says nothing new about the noise.
    if (!is_noisy || (is_repeat && !restarts)) return;

    fit_model(summary, continues, functions.noise(frame.features(channel, continues), own.noise),
              own.latest);
    const float share = restarts ? 1 : rate(channel, own, functions);
    team_for(0, sizeof(NoiseModel) / sizeof(float), [&](int i) {
      const float latest = reinterpret_cast<const float*>(&own.latest)[i];
      float& running = reinterpret_cast<float*>(&track.model)[i];
      running = restarts ? latest : mix(running, latest, share);
    });
    team_once([&] { track.rate = share; });
    describe(channel, continues, restarts, track);
  }

  // The steps wait for each other, so a GPU takes them on a copy in its fastest memory.
  HOST_DEVICE void operator()(int /*x*/, int /*y*/, int channel,
                              const FittedEstimator& functions) const {
    TEAM_SHARED TrackScratch own;
    team_copy(tracks[channel], own.track);
    update(channel, own, functions);
    team_copy(own.track, tracks[channel]);
  }
};

}  // namespace cudafilters::denoise::noise
