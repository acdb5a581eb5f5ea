// From a measured model or a given sigma to a channel's NoiseProfile.
#pragma once

#include <cmath>

#include "kernels/denoise/bm3d/transform.h"
#include "kernels/denoise/noise/profiler.h"

namespace cudafilters::denoise::noise {

// Runs for each channel. It sets all of the profile but the spectra in BM3D's bases.
struct MakeProfile {
  static constexpr int kTeamSize = kWarpSize;

  const TrackedNoise* tracks;
  PerChannel<float> given_sigmas;  // below 0 where the model is to be used
  float strength;
  float max_sigma;  // below 0 for no limit
  SampleFormat sample;
  const Fitted* fitted;
  // Outputs.
  NoiseProfile* profiles;
  float* sigmas;
  float* luma_sigma;  // at the usual brightness, for the host to read

  HOST_DEVICE void set_sigma(NoiseSpectrum& spectrum, float sigma) const {
    spectrum.sigma = usable_sigma(sigma, sample);
    spectrum.min_relative_sigma =
        spectrum.sigma > 0 ? max(tuning::kMinRelativeSigma, min_sigma(sample) / spectrum.sigma) : 1;
  }

  [[nodiscard]] HOST_DEVICE float strengthened(float sigma) const {
    return max_sigma < 0 ? strength * sigma : min(strength * sigma, max_sigma);
  }

  // The median is the greatest value that fewer than half are below. None is negative.
  HOST_DEVICE static float median(const float (&values)[tuning::kMedianFrames]) {
    float middle = 0;
    for (const float value : values) {
      int below = 0;
      for (const float other : values) below += other < value ? 1 : 0;
      if (2 * below < tuning::kMedianFrames) middle = max(middle, value);
    }
    return middle;
  }

  HOST_DEVICE static bool is_surely_white(const TrackedNoise& track) {
    const float* variances = track.context.variances;
    return track.context.uncertainty < tuning::kMaxWhiteUncertainty &&
           fabsf(logf(variances[kLowest] / variances[kHigh])) < 2 * tuning::kMaxWhiteTilt;
  }

  HOST_DEVICE void set_white(int channel, float sigma) const {
    NoiseProfile& profile = profiles[channel];
    team_for(0, kBlockSize, [&](int i) { profile.sqrt_psd[i] = profile.coarse_sqrt_psd[i] = 1; });
    team_once([&] {
      profile.sigma = usable_sigma(strength * sigma, sample);
      profile.is_measured = false;
      profile.continues = true;
      set_sigma(profile.fine, profile.sigma);
      set_sigma(profile.coarse, 0);
      if (channel == 0) *luma_sigma = profile.sigma;
    });
  }

  // Blocks that overlap or match share coloured noise, so a group holds more of it than its
  // spectrum says. A codec leaves a few large coefficients where the spectrum is weak. So the
  // filters get a spectrum that is boosted, and flattened towards its lowest band.
  HOST_DEVICE void set_measured(int channel) const {
    const TrackedNoise& track = tracks[channel];
    const NoiseModel& model = track.model;
    TEAM_SHARED decltype(Fitted::shape)::Activations activations;
    const float* shape = fitted->shape(track.context.features, activations);
    const bool is_plain = is_surely_white(track);
    const float boost =
        is_plain ? 1 : expf(clamp(shape[0], tuning::kMinLogBoost, logf(tuning::kMaxBoost)));
    const float flattening = sigmoid(shape[1]);
    const float lowest = logf(track.context.variances[kLowest]) / 2;
    const auto fine_at = [&](int i) {
      return model.fine[i] + flattening * max(lowest - model.fine[i], 0.0F);
    };
    const float fine = overall_sigma(fine_at);
    const float coarse = overall_sigma([&](int i) { return model.coarse[i]; });
    float peak = model.level_function[0];
    for (const float level : model.level_function) peak = max(peak, level);

    NoiseProfile& profile = profiles[channel];
    team_for(0, kBlockSize, [&](int i) {
      profile.sqrt_psd[i] = max(expf(fine_at(i)) / fine, tuning::kMinRelativeSigma);
      profile.coarse_sqrt_psd[i] = max(expf(model.coarse[i]) / coarse, tuning::kMinRelativeSigma);
    });
    team_once([&] {
      profile.strength = strengthened(track.context.sigma) / track.context.sigma;
      profile.peak = expf(peak);
      profile.boost = boost;
      profile.is_plain = is_plain;
      const float scale = profile.strength * profile.peak;
      profile.sigma = usable_sigma(scale * fine, sample);
      profile.is_measured = profile.sigma > 0;
      profile.continues = track.continues;
      profile.context = track.context;
      profile.age = track.age;
      for (int i = 0; i < kBrightnessBins; i++)
        profile.level_function[i] = expf(model.level_function[i] - peak);
      set_sigma(profile.fine, profile.sigma * boost);
      set_sigma(profile.coarse, profile.is_measured ? scale * coarse * tuning::kMaxCoarseBoost : 0);
      if (channel == 0)
        *luma_sigma = profile.is_measured ? strengthened(median(track.recent_sigmas)) : 0;
    });
  }

  HOST_DEVICE void operator()(int /*x*/, int /*y*/, int channel) const {
    if (given_sigmas[channel] < 0 && tracks[channel].is_noisy) {
      set_measured(channel);
    } else {
      set_white(channel, max(given_sigmas[channel], 0.0F));
    }
    team_once([&] { sigmas[channel] = profiles[channel].sigma; });
  }
};

// Runs for each frequency, in each BM3D pass, of each channel. The coarse scale's passes are
// numbered after the `fine_passes`.
struct ChangeBasis {
  static constexpr int kTeamSize = kWarpSize;

  int fine_passes;
  bm3d::BasisChange bases[2 * kMaxPasses];
  // These are updated in place.
  NoiseProfile* profiles;

  HOST_DEVICE void operator()(int frequency, int pass, int channel) const {
    NoiseProfile& profile = profiles[channel];
    const bool is_fine = pass < fine_passes;
    const float* in_dct = is_fine ? profile.sqrt_psd : profile.coarse_sqrt_psd;
    const auto& change = bases[pass].at;
    const float power = team_sum(kBlockSize, [&](int i) {
      return change[frequency / kBlock][i / kBlock] * change[frequency % kBlock][i % kBlock] *
             squared(in_dct[i]);
    });
    team_once([&] {
      (is_fine ? profile.fine.sqrt_psd[pass]
               : profile.coarse.sqrt_psd[pass - fine_passes])[frequency] = sqrtf(power);
    });
  }
};

}  // namespace cudafilters::denoise::noise
