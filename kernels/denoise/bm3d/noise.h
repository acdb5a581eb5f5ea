// What the passes know of a channel's noise: one level, and how it departs from that.
#pragma once

#include "kernels/core/table.h"
#include "kernels/denoise/bm3d/pixel.h"

namespace cudafilters::denoise {

// Weaker noise cannot change a byte, or is lost in the GPU's 15-bit copy of deeper samples.
// Stronger noise leaves nothing but the mean anyway.
constexpr float kMinByteSigma = 1.0F / 16;
constexpr float kMinDeepSigma = 1.0F / 128;
constexpr float kMaxSigma = 1024;

HOST_DEVICE inline float least_sigma(SampleFormat sample) {
  return sample.bytes() == 1 ? kMinByteSigma : kMinDeepSigma;
}

HOST_DEVICE inline float usable_sigma(float sigma, SampleFormat sample) {
  return sigma < least_sigma(sample) ? 0 : min(sigma, kMaxSigma);
}

// Before the strength is applied. Below 0, it is to be measured.
inline float given_sigma(const Params& params, int channel) {
  return static_cast<float>(channel > 0 && params.chroma_sigma >= 0 ? params.chroma_sigma
                                                                    : params.sigma);
}

// Deviations are relative to sigma. They are symmetric about a block's diagonal.
struct NoiseSpectrum {
  float sigma;
  float least_deviation;                     // which keeps half precision from overflowing
  float deviations[kMaxPasses][kBlockSize];  // in each pass's basis
};

// Levels are known for blocks this far apart.
constexpr int kLevelStep = 4;

// In the back end's memory. A group takes the level of its reference block.
struct VaryingNoise {
  const NoiseSpectrum* spectrum = nullptr;  // null for white noise of one level
  Table<float> levels;                      // at most 1

  [[nodiscard]] HOST_DEVICE float level_at(int x, int y) const {
    if (spectrum == nullptr) return 1;
    return levels.nearest((x + kLevelStep / 2) / kLevelStep, (y + kLevelStep / 2) / kLevelStep);
  }
  [[nodiscard]] HOST_DEVICE float by_frequency(int pass, int frequency) const {
    return spectrum != nullptr ? spectrum->deviations[pass][frequency] : 1;
  }
  [[nodiscard]] HOST_DEVICE float least_deviation() const {
    return spectrum != nullptr ? spectrum->least_deviation : 0;
  }
};

// A channel that is already in centred levels, at its layer's size or more. Its sides are multiples
// of kLevelStep.
struct FloatChannel {
  Table<float> noisy, estimate;
  VaryingNoise noise;
};
using FloatChannels = std::array<FloatChannel, kMaxChannels>;

// Luma at the resolution of chroma, which is always halved across, and may be halved down.
HOST_DEVICE inline int16_t chroma_guide(const Table<float>& luma, int shift_y, int x, int y) {
  const int top = y << shift_y;
  const float sum = luma.nearest(2 * x, top) + luma.nearest(2 * x + 1, top) +
                    luma.nearest(2 * x, top + shift_y) + luma.nearest(2 * x + 1, top + shift_y);
  return guide_of_estimate(sum / 4, Colour::kYuv);
}

}  // namespace cudafilters::denoise
