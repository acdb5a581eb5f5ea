// The noise of one frame, given or measured, as the stages after the estimator take it.
#pragma once

#include "kernels/denoise/denoise.h"
#include "kernels/denoise/fitted.h"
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

// Groups of a block's frequencies.
enum Band { kLowest, kLow, kMiddle, kHigh, kBands };

// What the fitted functions know of one channel's measured noise. The strength is not applied.
struct Context {
  float sigma;
  float variances[kBands];
  float uncertainty;  // the error that the spectrum is expected to have, as a share of it
  Values<kContextFeatures> features;

  // The same for noise that is `factor` times as strong. The features stay as they are.
  [[nodiscard]] HOST_DEVICE Context scaled(float factor) const {
    Context result = *this;
    result.sigma *= factor;
    for (float& variance : result.variances) variance *= factor * factor;
    return result;
  }
};

// One channel's noise, with the strength applied.
struct alignas(16) NoiseProfile {
  // Over all frequencies, at the brightness where the noise is strongest.
  float sigma;
  // This is false at a cut, where the earlier frames must not be used.
  bool continues;
  // In the DCT, at full size and at the coarse scale.
  alignas(16) float sqrt_psd[kBlockSize];
  float coarse_sqrt_psd[kBlockSize];
  // For BM3D at full size, and at the coarse scale.
  NoiseSpectrum fine, coarse;

  // The rest is set only if this is true.
  bool is_measured;
  Context context;
  unsigned age;  // as in TrackedNoise
  // The noise level function: the share of `sigma` at each brightness.
  float level_function[kBrightnessBins];
  // How much stronger the noise is where that peaks than at the usual brightness.
  float peak;
  // The strength, lowered as far as the limit on sigma needs.
  float strength;
  // The ratio of `fine.sigma` to `sigma`.
  float boost;
  // Whether this is surely white noise. The merge and BM3D were made for that, and get the measured
  // level as it is. A fitted level gains little there, and loses where a pattern repeats.
  bool is_plain;
};

// The pointer is into the back end's memory. The host never waits for the estimator, so it does not
// know these values.
struct FrameNoise {
  const NoiseProfile* profiles;  // one for each channel
  Colour colour;
  PerChannel<Subsampling> subsampling;
};

// The noise in one place, and what each filter takes it to be there. The first two are relative to
// the profile's sigma, and the others to those of its two spectra.
struct alignas(16) Levels {
  float noise, merge, fine, coarse;

  HOST_DEVICE static Levels uniform() { return {1, 1, 1, 1}; }
};

struct LevelMap {
  PerChannel<Table<Levels>> regions;  // empty if the noise is given

  // A block is a region, or lies halfway between two or four.
  [[nodiscard]] HOST_DEVICE Levels at_block(int channel, int x, int y) const {
    if (regions[0].empty()) return Levels::uniform();
    Levels mean{};
    UNROLL
    for (int i = 0; i < 4; i++) {
      const Levels own = regions[channel].at((x + i % 2) / 2, (y + i / 2) / 2);
      mean = {mean.noise + own.noise / 4, mean.merge + own.merge / 4, mean.fine + own.fine / 4,
              mean.coarse + own.coarse / 4};
    }
    return mean;
  }
};

// How much of BM3D's work a block needs.
enum class Settling : uint8_t {
  kUnsettled,
  // So little noise is left to remove that fewer and smaller groups will do.
  kSettled,
  // Besides that, the block has not changed, so its group need not be found again.
  kUnchanged,
};

// For each block at full size, the share of a spectrum's sigma that BM3D is to remove.
struct SigmaMaps {
  FloatTables fine, coarse;
  PerChannel<Table<Settling>> settling;
};

}  // namespace cudafilters::denoise
