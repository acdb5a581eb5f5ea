// The noise of one frame, given or measured, as the stages after the estimator take it.
#pragma once

#include "kernels/denoise/denoise.h"
#include "kernels/denoise/planes.h"
#include "kernels/denoise/tuning.h"

namespace cudafilters::denoise {

HOST_DEVICE inline float min_sigma(SampleFormat sample) {
  return sample.bytes() == 1 ? tuning::kMinByteSigma : tuning::kMinDeepSigma;
}

HOST_DEVICE inline float usable_sigma(float sigma, SampleFormat sample) {
  return sigma < min_sigma(sample) ? 0 : min(sigma, tuning::kMaxSigma);
}

// The strength is not applied yet. A result below 0 means that the channel's noise is measured.
inline float given_sigma(const Params& params, int channel) {
  return static_cast<float>(channel > 0 && params.chroma_sigma >= 0 ? params.chroma_sigma
                                                                    : params.sigma);
}

// No preset has more BM3D passes than this.
constexpr int kMaxPasses = 5;

// Coloured noise, for BM3D.
struct NoiseSpectrum {
  float sigma;
  // No coefficient's sigma is taken to be less than this share of `sigma`.
  float min_relative_sigma;
  // The square root of the relative power spectral density (PSD), in the basis of each pass. It is
  // symmetric about a block's diagonal.
  float sqrt_psd[kMaxPasses][kBlockSize];
};

constexpr int kBrightnessBins = 8;

// One channel's noise, with the strength applied.
struct alignas(16) NoiseProfile {
  // Over all frequencies, at the brightness where the noise is strongest.
  float sigma;
  // From 0 to 1: how far a codec has left the noise in some blocks and removed it from others.
  float patchiness;
  // The noise level function: the share of `sigma` at each brightness.
  float level_function[kBrightnessBins];
  // In the DCT.
  alignas(16) float sqrt_psd[kBlockSize];
  // For BM3D at full size, and at the coarse scale.
  NoiseSpectrum fine, coarse;
};

// The pointers are into the back end's memory. The host never waits for the estimator, so it does
// not know these values.
struct FrameNoise {
  const NoiseProfile* profiles;  // one for each channel
  Table<float> luma_means;       // of each tile; empty if the noise is given
  Colour colour;
  PerChannel<Subsampling> subsampling;

  // Looks up the noise level function at the brightness of a channel's block (x, y).
  [[nodiscard]] HOST_DEVICE float relative_sigma(int channel, int x, int y) const {
    if (luma_means.empty()) return 1;
    const int right = (x + 1) << subsampling[channel].x;
    const int bottom = (y + 1) << subsampling[channel].y;
    const float sum = luma_means.nearest(right - 1, bottom - 1) +
                      luma_means.nearest(right, bottom - 1) +
                      luma_means.nearest(right - 1, bottom) + luma_means.nearest(right, bottom);
    const float position = clamp(brightness_of(sum / 4, colour) * (kBrightnessBins / 256.0F) - 0.5F,
                                 0.0F, static_cast<float>(kBrightnessBins - 1));
    const int bin = min(static_cast<int>(position), kBrightnessBins - 2);
    const float* values = profiles[channel].level_function + bin;
    return values[0] + (position - static_cast<float>(bin)) * (values[1] - values[0]);
  }
};

}  // namespace cudafilters::denoise
