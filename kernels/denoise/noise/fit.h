// Fits a model of the noise to one frame's statistics.
//
// The difference from the previous frame has no still texture in it, but misses noise that a codec
// repeats. The frame's own spectrum has both. A fitted function tells from the statistics which to
// trust at each frequency, and what share of it is noise.
#pragma once

#include "kernels/denoise/fitted.h"
#include "kernels/denoise/noise/summary.h"

namespace cudafilters::denoise::noise {

// The summaries of a frame's channels, and what else is known of it.
struct FrameSummary {
  const Summary* channels;
  int channel_count;
  bool is_rgb, is_subsampled;

  // The log of a sigma that the other levels of a channel are relative to.
  [[nodiscard]] HOST_DEVICE float reference(int channel) const {
    return channel < channel_count ? channels[channel].of[kFlat][kFrame].bands[kLow]
                                   : logf(tuning::kNoSigma);
  }

  // `continues` is whether the difference from the previous frame may be used.
  [[nodiscard]] HOST_DEVICE Values<kFrameFeatures> features(int channel, bool continues) const {
    const Summary& own = channels[channel];
    const float base = reference(channel);
    Features<kFrameFeatures> features;
    UNROLL
    for (int i = 0; i < kSets * kSignals; i++) {
      const bool is_difference = i % kSignals == kDifference;
      const Statistics& of = own.of[i / kSignals][i % kSignals];
      const auto add = [&](auto... values) {
        features.add((is_difference && !continues ? 0 : values)...);
      };
      UNROLL
      for (int band = 0; band < kBands; band++)
        add(bounded(of.bands[band] - base), of.dispersions[band]);
      add(bounded(of.spectrum[1] - of.bands[kLowest]), of.anisotropy, of.mean_gradient,
          of.winsorised_gradient);
      if (is_difference) add(bounded(of.spectrum[0] - base), of.repeats);
      add(bounded(of.blockiness), of.skewness);
    }
    // Luma is seen beside the mean of the chroma channels, and each of those beside luma.
    const Values<kOtherFeatures> first = other_features(channel == 0 ? 1 : 0, base, continues);
    const Values<kOtherFeatures> second = other_features(channel == 0 ? 2 : 0, base, continues);
    UNROLL
    for (int i = 0; i < kOtherFeatures; i++) features.add((first[i] + second[i]) / 2);
    features.add(clamp(base, 0.0F, logf(tuning::kMaxFittedSigma)), own.noise_free_share,
                 logf(clamp(own.flat_patches, 32.0F, 512.0F)), continues, channel > 0,
                 channel > 0 && is_subsampled, is_rgb);
    return features.values();
  }

  HOST_DEVICE static float bounded(float log_ratio) {
    return clamp(log_ratio, -tuning::kMaxLogRatio, tuning::kMaxLogRatio);
  }

 private:
  static constexpr int kOtherFeatures = 12;

  // These are all 0 for a channel that is absent or constant, so that grey is grey in any format.
  [[nodiscard]] HOST_DEVICE Values<kOtherFeatures> other_features(int other, float base,
                                                                  bool continues) const {
    const float own = reference(other);
    if (own < logf(2 * tuning::kNoSigma)) return {};
    const auto& of = channels[other].of;
    return {1,
            bounded(own - base),
            bounded(of[kFlat][kFrame].bands[kLowest] - own),
            bounded(of[kFlat][kFrame].bands[kMiddle] - own),
            bounded(of[kFlat][kFrame].bands[kHigh] - own),
            of[kFlat][kFrame].dispersions[kLowest],
            of[kFlat][kFrame].dispersions[kMiddle],
            bounded(of[kTypical][kFrame].bands[kLow] - own),
            bounded(of[kCoarse][kFrame].bands[kLowest] - own),
            of[kCoarse][kFrame].dispersions[kLowest],
            continues ? bounded(of[kFlat][kDifference].bands[kLow] - own) : 0,
            continues ? bounded(of[kTypical][kDifference].bands[kLow] - own) : 0};
  }
};

// The function's outputs are given at these diagonals, and interpolated between them.
constexpr ptrdiff_t kKnots = 5;

// Returns the log of a sigma: a weighted mean of the candidates, plus a gain. At each knot,
// `outputs` has a logit for each candidate and then the gain.
template <size_t kCandidates>
HOST_DEVICE float mixture(const float* outputs, int frequency,
                          const std::array<float, kCandidates>& candidates) {
  // The knots are at 0, 1, 3, 7 and 15.
  const int diagonal = diagonal_of(frequency);
  const int knot = diagonal < 1 ? 0 : diagonal < 3 ? 1 : diagonal < 7 ? 2 : 3;
  const float share = static_cast<float>(diagonal + 1) / static_cast<float>(1 << knot) - 1;
  const auto output = [&](size_t i) {
    const float* at = outputs + knot * (kCandidates + 1) + i;
    return mix(at[0], at[kCandidates + 1], share);
  };
  float sum = 0;
  float weights = 0;
  UNROLL
  for (size_t i = 0; i < kCandidates; i++) {
    const float weight = expf(clamp(output(i), -20.0F, 20.0F));
    sum += weight * candidates[i];
    weights += weight;
  }
  return sum / weights + clamp(output(kCandidates), tuning::kMinLogGain, tuning::kMaxLogGain);
}

// A whole warp calls this together. `outputs` are those of Fitted::noise.
HOST_DEVICE inline void fit_model(const Summary& summary, bool continues, const float* outputs,
                                  NoiseModel& model) {
  const auto& of = summary.of;
  const Signal difference = continues ? kDifference : kFrame;
  const float* coarse_outputs = outputs + kKnots * 6;
  const float* other_outputs = coarse_outputs + kKnots * 4;
  const auto near = [](float candidate, float flat) {
    return clamp(candidate, flat - tuning::kMaxCandidateLogRatio,
                 flat + tuning::kMaxCandidateLogRatio);
  };
  team_for(0, kBlockSize, [&](int frequency) {
    // A block's mean is nearly all picture, so it goes by the next frequency.
    const int i = max(frequency, 1);
    const float flat = of[kFlat][kFrame].spectrum[i];
    const std::array candidates = {flat, near(of[kFlat][difference].spectrum[i], flat),
                                   near(of[kTypical][kFrame].spectrum[i], flat),
                                   near(of[kTypical][difference].spectrum[i], flat),
                                   near(of[kFlat][kFrame].bands[kHigh], flat)};
    model.fine[frequency] = mixture(outputs, frequency, candidates);
  });
  team_for(0, kBlockSize, [&](int frequency) {
    const int i = max(frequency, 1);
    // The mean of a tile has this much of noise that is white at low frequencies.
    const float from_fine = model.fine[1] - logf(kTile);
    const std::array candidates = {from_fine, near(of[kCoarse][kFrame].spectrum[i], from_fine),
                                   near(of[kCoarse][difference].spectrum[i], from_fine)};
    model.coarse[frequency] = mixture(coarse_outputs, frequency, candidates);
  });
  team_for(0, kBrightnessBins, [&](int bin) {
    float level = 0;
    for (int i = 0; i < 4; i++)
      level += other_outputs[i] * of[i / 2][i % 2 == 1 ? difference : kFrame].level_function[bin];
    const float limit = logf(tuning::kMaxLevelFunction);
    model.level_function[bin] = clamp(level, -limit, limit);
  });
  team_once([&] {
    model.uncertainty =
        clamp(other_outputs[4], tuning::kMinLogUncertainty, tuning::kMaxLogUncertainty);
  });
}

}  // namespace cudafilters::denoise::noise
