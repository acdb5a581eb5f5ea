// Turns the sums over the selected patches into the statistics that the noise is fitted to.
#pragma once

#include <cstdlib>

#include "kernels/denoise/noise/spectra.h"

namespace cudafilters::denoise::noise {

// Of one signal in one set of patches.
struct Statistics {
  // The log of a sigma. Apart from clipping, the picture can only add to the noise's.
  Spectrum spectrum;
  float bands[kBands];
  // The log of the sigma in each bin of brightness, relative to that of all patches.
  float level_function[kBrightnessBins];
  // The coefficient of variation of a band's magnitude among patches of one brightness, less what
  // chance would give. It is near 0 for noise, and high for texture.
  float dispersions[kBands];
  // How far the spectrum differs from its transpose, relative to its strength.
  float anisotropy;
  // The mean and the winsorised mean of the gradients' magnitudes, relative to their root mean
  // square. Edges, snow and rain lower both.
  float mean_gradient, winsorised_gradient;
  // The log of how much steeper the gradients are across the grid of a codec's blocks.
  float blockiness;
  // The mean skewness of the samples. Snow, rain and stars are bright, and noise is symmetric.
  float skewness;
  // The share of the patches that have not changed since the previous frame.
  float repeats;
};

struct Summary {
  Statistics of[kSets][kSignals];
  float flat_patches;
  float noise_free_share;  // of all patches
};

// A whole warp makes this and calls it together, except where a comment says otherwise.
class SignalStatistics {
 public:
  HOST_DEVICE SignalStatistics(const SetSums& set, Signal signal)
      : set_(set), sums_(set.signals[signal]), signal_(signal) {
    patches_ = team_sum(kBrightnessBins, [&](int i) { return static_cast<float>(set.patches[i]); });
  }

  [[nodiscard]] HOST_DEVICE float patches() const { return patches_; }

  // The four below each write a part of the statistics.
  HOST_DEVICE void write_spectrum(Statistics& out) const {
    team_for(0, kBlockSize, [&](int i) { out.spectrum[i] = floored_log(symmetric_sigma(i)); });
  }

  HOST_DEVICE void write_level_function(Statistics& out) const {
    team_for(0, kBrightnessBins, [&](int i) { out.level_function[i] = log_level_function(i); });
  }

  HOST_DEVICE void write_band(int band, Statistics& out) const {
    const float mean = band_mean(band, [&](int i) { return symmetric_sigma(i); });
    const float variation = dispersion(band);
    team_once([&] {
      out.bands[band] = floored_log(mean);
      out.dispersions[band] = variation;
    });
  }

  HOST_DEVICE void write_shape(Statistics& out) const {
    const float asymmetry = anisotropy();
    team_once([&] {
      out.anisotropy = asymmetry;
      out.mean_gradient = share(sums_.gradients, sums_.rms_gradients);
      out.winsorised_gradient = share(sums_.winsorised_gradients, sums_.rms_gradients);
      out.blockiness = logf((share(sums_.grid_gradients, sums_.grid_lines) + 1) /
                            (static_cast<float>(sums_.gradients) / max(patches_, 1.0F) + 1));
      out.skewness =
          patches_ > 0
              ? static_cast<float>(sums_.skewnesses) / (patches_ * kStepsPerLevel) - kMaxSkewness
              : 0;
      out.repeats = static_cast<float>(set_.repeats) / max(patches_, 1.0F);
    });
  }

 private:
  HOST_DEVICE static float floored_log(float sigma) { return logf(max(sigma, tuning::kNoSigma)); }
  HOST_DEVICE static float share(AtomicSum part, AtomicSum whole) {
    return static_cast<float>(part) / max(static_cast<float>(whole), 1.0F);
  }
  HOST_DEVICE static int transposed(int frequency) {
    return frequency % kBlock * kBlock + frequency / kBlock;
  }

  // One thread may call these three alone.
  [[nodiscard]] HOST_DEVICE float sigma(int frequency) const {
    // The mean magnitude of a normal variable is sqrt(2 / pi) times its sigma.
    constexpr float kMagnitudePerSigma = 0.7978846F;
    return static_cast<float>(sums_.magnitudes[frequency]) /
           (max(patches_, 1.0F) * kMagnitudePerSigma * kStepsPerLevel);
  }
  // Noise has no direction, so in a frame any excess of frequency (u, v) over (v, u) is texture.
  [[nodiscard]] HOST_DEVICE float symmetric_sigma(int frequency) const {
    const float own = sigma(frequency);
    const float other = sigma(transposed(frequency));
    return signal_ == kFrame ? min(own, other) : (own + other) / 2;
  }
  // A bin with few patches takes after its neighbours.
  [[nodiscard]] HOST_DEVICE float log_level_function(int wanted) const {
    // Texture is strongest in the band that this leaves out.
    const auto upper_bands = [&](int bin) {
      return static_cast<float>(sums_.bands[bin][kLow] + sums_.bands[bin][kMiddle] +
                                sums_.bands[bin][kHigh]);
    };
    float overall = 0;
    for (int i = 0; i < kBrightnessBins; i++) overall += upper_bands(i) / max(patches_, 1.0F);
    if (overall == 0) return 0;
    float sum = 0;
    float weights = 0;
    for (int i = 0; i < kBrightnessBins; i++) {
      const auto patches = static_cast<float>(set_.patches[i]);
      if (upper_bands(i) <= tuning::kOverlayShare * overall * patches) continue;
      const float weight =
          sqrtf(patches) * powf(tuning::kNeighbourBinWeight, static_cast<float>(abs(wanted - i)));
      sum += weight * upper_bands(i) / patches;
      weights += weight;
    }
    return logf(sum / (weights * overall));
  }

  [[nodiscard]] HOST_DEVICE float dispersion(int band) const {
    // The variance of a normal variable's magnitude is pi / 2 - 1 times its squared mean.
    constexpr float kHalfNormalVariation = 0.5708F;
    const float mean = band_mean(band, [&](int i) { return sigma(i); });
    if (mean == 0) return 0;
    const float variance = team_sum(kBrightnessBins, [&](int bin) {
      const auto patches = static_cast<float>(set_.patches[bin]);
      const auto sum = static_cast<float>(sums_.bands[bin][band]);
      const float squares = static_cast<float>(sums_.squared_bands[bin][band]) * kStepsPerLevel;
      return sum > 0 ? patches * (patches * squares / (sum * sum) - 1) : 0;
    });
    const float power = band_mean(band, [&](int i) { return squared(sigma(i)); });
    const float chance =
        kHalfNormalVariation * power / (mean * mean * static_cast<float>(band_size(band)));
    return sqrtf(max(variance / patches_ - chance, 0.0F));
  }

  [[nodiscard]] HOST_DEVICE float anisotropy() const {
    const float differences =
        team_sum(kBlockSize, [&](int i) { return fabsf(sigma(i) - sigma(transposed(i))); });
    const float sum = team_sum(kBlockSize, [&](int i) { return i > 0 ? sigma(i) : 0; });
    return sum > 0 ? differences / sum : 0;
  }

  const SetSums& set_;
  const SignalSums& sums_;
  Signal signal_;
  float patches_ = 0;
};

// Runs for each part of each signal's statistics, in each set of patches, of each channel. The rest
// of the frame waits for this, so the parts run side by side.
struct Summarise {
  static constexpr int kTeamSize = kWarpSize;
  // The first parts are the bands.
  enum Part { kSpectrum = kBands, kLevelFunction, kShape, kParts };

  const FrameSums* sums;
  int patch_count;
  // Output.
  Summary* summaries;

  HOST_DEVICE void operator()(int x, int set, int channel) const {
    const int signal = x / kParts;
    const int part = x % kParts;
    const SignalStatistics statistics(sums->sets[channel][set], static_cast<Signal>(signal));
    Summary& summary = summaries[channel];
    Statistics& out = summary.of[set][signal];
    if (part < kBands) return statistics.write_band(part, out);
    if (part == kLevelFunction) return statistics.write_level_function(out);
    if (part == kShape) return statistics.write_shape(out);
    statistics.write_spectrum(out);
    if (signal != kFrame || set != kFlat) return;
    team_once([&] {
      summary.flat_patches = statistics.patches();
      summary.noise_free_share = static_cast<float>(sums->selection.noise_free_count) /
                                 static_cast<float>(max(patch_count, 1));
    });
  }
};

}  // namespace cudafilters::denoise::noise
