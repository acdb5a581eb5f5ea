// The statistics of the flat patches of one channel, at one scale.
#pragma once

#include <cstdlib>

#include "kernels/denoise/noise/spectra.h"

namespace cudafilters::denoise::noise {

// A whole warp makes this and calls it together, except where a comment says otherwise.
class PatchStatistics {
 public:
  HOST_DEVICE explicit PatchStatistics(const SpectrumSums& sums) : sums_(sums) {
    patches_ =
        team_sum(kBrightnessBins, [&](int i) { return static_cast<float>(sums.bins[i].patches); });
  }

  // These two are upper bounds on the noise's sigma, since the picture can only add to it. They are
  // 0 for a block's mean, and one thread may call them alone.
  //
  // Noise has no direction, so any excess of frequency (u, v) over (v, u) is texture.
  [[nodiscard]] HOST_DEVICE float frame_sigma(int frequency) const {
    return min(sigma(kFrame, frequency), sigma(kFrame, transposed(frequency)));
  }
  [[nodiscard]] HOST_DEVICE float difference_sigma(int frequency) const {
    return (sigma(kDifference, frequency) + sigma(kDifference, transposed(frequency))) / 2;
  }

  [[nodiscard]] HOST_DEVICE float band_sigma(Signal signal, Band band) const {
    return band_mean(band, [&](int frequency) { return sigma(signal, frequency); });
  }

  // The coefficient of variation of a band's magnitude among patches of one brightness, less what
  // chance would give. It is near 0 for noise, and high for texture.
  [[nodiscard]] HOST_DEVICE float dispersion(Signal signal, Band band) const {
    // The variance of a normal variable's magnitude is pi / 2 - 1 times its squared mean.
    constexpr float kHalfNormalVariation = 0.5708F;
    const float mean = band_sigma(signal, band);
    if (mean == 0) return 0;
    const float variance = team_sum(kBrightnessBins, [&](int i) {
      const BinSums& bin = sums_.bins[i];
      const auto patches = static_cast<float>(bin.patches);
      const auto sum = static_cast<float>(bin.bands[signal][band]);
      const float squares = static_cast<float>(bin.squared_bands[signal][band]) * kStepsPerLevel;
      return sum > 0 ? patches * (patches * squares / (sum * sum) - 1) : 0;
    });
    const float power = band_mean(band, [&](int i) { return squared(sigma(signal, i)); });
    const float chance =
        kHalfNormalVariation * power / (mean * mean * static_cast<float>(band_size(band)));
    return sqrtf(max(variance / patches_ - chance, 0.0F));
  }

  // How far the frame's spectrum differs from its transpose, relative to its strength.
  [[nodiscard]] HOST_DEVICE float anisotropy() const {
    const float differences = team_sum(
        kBlockSize, [&](int i) { return fabsf(sigma(kFrame, i) - sigma(kFrame, transposed(i))); });
    const float sum = team_sum(kBlockSize, [&](int i) { return frame_sigma(i); });
    return sum > 0 ? differences / sum : 0;
  }

  // The noise in one bin of brightness, relative to that of all patches. A bin with few patches
  // takes after its neighbours. One thread may call this alone.
  [[nodiscard]] HOST_DEVICE float level_function(int wanted) const {
    // Texture is weakest in these bands.
    const auto upper_bands = [](const BinSums& bin) {
      return static_cast<float>(bin.bands[kFrame][kMiddle] + bin.bands[kFrame][kHigh]);
    };
    float overall = 0;
    for (const BinSums& bin : sums_.bins) overall += upper_bands(bin) / max(patches_, 1.0F);
    float sum = 0;
    float weights = 0;
    for (int i = 0; i < kBrightnessBins; i++) {
      const auto patches = static_cast<float>(sums_.bins[i].patches);
      if (upper_bands(sums_.bins[i]) <= tuning::kOverlayShare * overall * patches) continue;
      const float weight =
          sqrtf(patches) * powf(tuning::kNeighbourBinWeight, static_cast<float>(abs(wanted - i)));
      sum += weight * upper_bands(sums_.bins[i]) / patches;
      weights += weight;
    }
    return overall > 0 ? sum / (weights * overall) : 1;
  }

  [[nodiscard]] HOST_DEVICE bool is_empty() const { return patches_ == 0; }
  // Whether the frame is the previous one again.
  [[nodiscard]] HOST_DEVICE bool is_repeat() const {
    return static_cast<float>(sums_.repeats) > tuning::kRepeatShare * patches_;
  }

 private:
  HOST_DEVICE static int transposed(int frequency) {
    return frequency % kBlock * kBlock + frequency / kBlock;
  }
  [[nodiscard]] HOST_DEVICE float sigma(Signal signal, int frequency) const {
    // The mean magnitude of a normal variable is sqrt(2 / pi) times its sigma.
    constexpr float kMagnitudePerSigma = 0.7978846F;
    return static_cast<float>(sums_.magnitudes[signal][frequency]) /
           (max(patches_, 1.0F) * kMagnitudePerSigma * kStepsPerLevel);
  }

  const SpectrumSums& sums_;
  float patches_ = 0;
};

}  // namespace cudafilters::denoise::noise
