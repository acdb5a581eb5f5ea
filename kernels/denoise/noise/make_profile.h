// From a measured model or a given sigma to a channel's NoiseProfile.
#pragma once

#include <cmath>

#include "kernels/denoise/bm3d/transform.h"
#include "kernels/denoise/noise/model.h"

namespace cudafilters::denoise::noise {

// A spectrum, split into one sigma and its shape. A whole warp makes this and calls it together.
class RelativeSpectrum {
 public:
  // A null spectrum is white.
  HOST_DEVICE explicit RelativeSpectrum(const float* spectrum) : spectrum_(spectrum) {
    if (spectrum == nullptr) return;
    const float power = team_sum(kBlockSize, [&](int i) { return squared(spectrum[i]); });
    sigma_ = sqrtf(power / kBlockSize);
  }

  [[nodiscard]] HOST_DEVICE float sigma() const { return sigma_; }
  // The square root of the relative PSD, in the DCT. One thread may call this alone.
  HOST_DEVICE float operator()(int frequency) const {
    if (spectrum_ == nullptr || sigma_ == 0) return 1;
    return max(spectrum_[frequency] / sigma_, tuning::kMinRelativeSigma);
  }
  // The same in another basis.
  [[nodiscard]] HOST_DEVICE float in_basis(const bm3d::BasisChange& change, int frequency) const {
    return sqrtf(team_sum(kBlockSize, [&](int i) {
      return change.at[frequency / kBlock][i / kBlock] * change.at[frequency % kBlock][i % kBlock] *
             squared((*this)(i));
    }));
  }

 private:
  const float* spectrum_;
  float sigma_ = 0;
};

// Runs for each frequency, in each BM3D pass, of each channel. The coarse scale's passes are
// numbered after the `fine_passes`.
struct MakeProfile {
  static constexpr int kTeamSize = kWarpSize;

  const NoiseModel* models;
  PerChannel<float> given_sigmas;  // below 0 where the model is to be used
  float strength;
  SampleFormat sample;
  int fine_passes;
  bm3d::BasisChange bases[2 * kMaxPasses];
  // Outputs.
  NoiseProfile* profiles;
  float* luma_sigma;  // at the usual brightness, for the host to read

  HOST_DEVICE void set_sigma(NoiseSpectrum& spectrum, float sigma) const {
    spectrum.sigma = usable_sigma(sigma, sample);
    spectrum.min_relative_sigma =
        spectrum.sigma > 0 ? max(tuning::kMinRelativeSigma, min_sigma(sample) / spectrum.sigma) : 1;
  }

  // The level function is scaled to peak at 1, and the sigmas take that peak.
  HOST_DEVICE void set_sigmas(int channel, const NoiseModel* model, const RelativeSpectrum& fine,
                              const RelativeSpectrum& coarse, float coloured) const {
    NoiseProfile& profile = profiles[channel];
    float peak = model != nullptr ? 0 : 1;
    for (int i = 0; model != nullptr && i < kBrightnessBins; i++)
      peak = max(peak, model->level_function[i]);
    for (int i = 0; i < kBrightnessBins; i++)
      profile.level_function[i] = model != nullptr ? model->level_function[i] / peak : 1;
    profile.patchiness = model != nullptr ? model->patchiness : 0;
    const float sigma = model != nullptr ? fine.sigma() : given_sigmas[channel];
    profile.sigma = usable_sigma(strength * peak * sigma, sample);
    const float boost =
        mix(1, channel == 0 ? tuning::kColouredLumaBoost : tuning::kColouredChromaBoost, coloured);
    set_sigma(profile.fine, profile.sigma * boost);
    set_sigma(profile.coarse, strength * peak * coarse.sigma());
  }

  HOST_DEVICE void operator()(int frequency, int pass, int channel) const {
    const NoiseModel* model = given_sigmas[channel] < 0 ? &models[channel] : nullptr;
    const RelativeSpectrum fine(model != nullptr ? model->fine : nullptr);
    const RelativeSpectrum coarse(model != nullptr ? model->coarse : nullptr);
    NoiseProfile& profile = profiles[channel];
    const bool is_fine = pass < fine_passes;
    const float sqrt_psd = (is_fine ? fine : coarse).in_basis(bases[pass], frequency);
    team_once([&] {
      (is_fine ? profile.fine.sqrt_psd[pass]
               : profile.coarse.sqrt_psd[pass - fine_passes])[frequency] = sqrt_psd;
      if (pass == 0) profile.sqrt_psd[frequency] = fine(frequency);
    });
    if (pass > 0 || frequency > 0) return;
    const float coloured = colouredness(fine);
    team_once([&] {
      set_sigmas(channel, model, fine, coarse, coloured);
      if (channel == 0) *luma_sigma = profile.sigma > 0 ? strength * fine.sigma() : 0;
    });
  }
};

}  // namespace cudafilters::denoise::noise
