// Fits a model of the noise to one frame's patch statistics. A whole warp calls each function here.
//
// The difference from the previous frame has no still texture in it, but misses noise that a codec
// repeats. The frame's own spectrum has both. So it is trusted only as far as it looks like noise:
// the same in every patch, and the same in both directions.
#pragma once

#include "kernels/denoise/noise/statistics.h"

namespace cudafilters::denoise::noise {

// This is 1 if the frame's own spectrum looks like noise, and 0 if it looks like texture.
HOST_DEVICE inline float confidence_in_frame(const PatchStatistics& patches) {
  if (patches.is_empty()) return 0;
  const float texture_score =
      min(patches.dispersion(kFrame, kLow), patches.dispersion(kFrame, kMiddle)) +
      patches.anisotropy() * tuning::kAnisotropyWeight;
  return 1 - max(ramp(texture_score, tuning::kTextureScoreFrom, tuning::kTextureScoreTo),
                 ramp(patches.dispersion(kFrame, kLow), tuning::kLowDispersionFrom,
                      tuning::kLowDispersionTo));
}

// The same for the coarse spectrum of a chroma channel.
HOST_DEVICE inline float confidence_in_blotches(const PatchStatistics& chroma) {
  const float texture_score =
      chroma.dispersion(kFrame, kLow) + chroma.anisotropy() * tuning::kAnisotropyWeight;
  return 1 - max(ramp(texture_score, tuning::kBlotchScoreFrom, tuning::kBlotchScoreTo),
                 ramp(chroma.band_sigma(kFrame, kLow), tuning::kBlotchSigmaFrom,
                      tuning::kBlotchSigmaTo));
}

// The frame difference of clean video is dispersed too, but it is far weaker than the frame itself.
HOST_DEVICE inline float patchiness_of(const PatchStatistics& luma) {
  const float relative_difference =
      luma.band_sigma(kDifference, kLow) / (luma.band_sigma(kFrame, kLow) + 1e-6F);
  return ramp(relative_difference, tuning::kPatchyDifferenceFrom, tuning::kPatchyDifferenceTo) *
         ramp(luma.dispersion(kDifference, kMiddle), tuning::kPatchyDispersionFrom,
              tuning::kPatchyDispersionTo);
}

// A block's mean is nearly all picture, so its noise is extrapolated from the next two frequencies.
HOST_DEVICE inline void extrapolate_to_mean(Spectrum& spectrum) {
  team_once([&] {
    spectrum[0] =
        spectrum[1] * clamp(spectrum[1] / (spectrum[2] + 1e-6F), 1.0F, tuning::kMaxMeanSlope);
  });
}

HOST_DEVICE inline void fit_fine(const PatchStatistics& own, const PatchStatistics& luma,
                                 float patchiness, Spectrum& spectrum) {
  const float white = own.band_sigma(kFrame, kHigh);
  const float coloured = colouredness([&](int i) { return own.frame_sigma(i); });
  const float luma_coloured = colouredness([&](int i) { return luma.frame_sigma(i); });
  const float luma_confidence = confidence_in_frame(luma);
  // Cameras smooth chroma, which then looks less like noise than the luma that came with it.
  const float confidence = max(confidence_in_frame(own), luma_confidence * luma_coloured);
  // The high band shows the floor of white noise that lies under any texture. The floor is lowered
  // where this channel and luma both look like texture.
  const float floor_share =
      1 - min(coloured * (1 - confidence), luma_coloured * (1 - luma_confidence)) *
              (1 - tuning::kSureFloorShare);
  team_for(1, kBlockSize, [&](int i) {
    const float bound = own.frame_sigma(i);
    const float floor = mix(white, min(bound, white), coloured) * floor_share;
    const float temporal = min(bound, own.difference_sigma(i));
    spectrum[i] = max(mix(floor, bound, coloured * confidence),
                      temporal * mix(1, tuning::kPatchyPeak, patchiness));
  });
  const float low = band_mean(kLow, [&](int i) { return spectrum[i]; });
  team_for(1, kBlockSize, [&](int i) {
    // The steps are counted from the middle of the low band.
    const int steps = i % kBlock + i / kBlock - tuning::kMiddleBandStart / 2;
    const float falloff = powf(tuning::kPatchyFalloff, static_cast<float>(steps));
    spectrum[i] = max(spectrum[i], patchiness * low * falloff);
  });
  extrapolate_to_mean(spectrum);
}

// The variance that fine noise gives at one frequency of a coarse block. Coarse frequency k is fine
// frequency k / 4, so the fine spectrum is interpolated there. One thread may call this alone.
HOST_DEVICE inline float coarse_variance_from(const Spectrum& fine, int frequency) {
  const auto weight = [](int coarse, int step) {
    const float fraction = static_cast<float>(coarse % kTile) / kTile;
    const float rolloff = 1 - tuning::kTileMeanRolloff * static_cast<float>(coarse * coarse);
    return (step == 1 ? fraction : 1 - fraction) * rolloff / kTile;
  };
  const int across = frequency % kBlock;
  const int down = frequency / kBlock;
  float variance = 0;
  for (int i = 0; i < 4; i++) {
    variance += weight(across, i % 2) * weight(down, i / 2) *
                squared(fine[(down / kTile + i / 2) * kBlock + across / kTile + i % 2]);
  }
  return variance;
}

// The coarse noise has two parts: blotches that the fine spectrum does not explain, and what BM3D
// leaves of the fine noise.
HOST_DEVICE inline void fit_coarse(const PatchStatistics& own, float confidence,
                                   NoiseModel& model) {
  Spectrum& blotches = model.coarse;
  team_for(1, kBlockSize, [&](int i) {
    const float bound = own.frame_sigma(i);
    const float measured = max(confidence * bound, min(bound, own.difference_sigma(i)));
    blotches[i] = sqrtf(
        max(squared(measured) - tuning::kBlotchMargin * coarse_variance_from(model.fine, i), 0.0F));
  });
  extrapolate_to_mean(blotches);

  // BM3D leaves no white noise that matters, but some coloured noise.
  const float residue = tuning::kColouredResidue *
                        (1 - model.patchiness * tuning::kPatchyResidueCut) *
                        colouredness([&](int i) { return model.fine[i]; });
  // To a fine block, blotches are noise in its mean.
  const float variance_of_mean = team_sum(kBlockSize, [&](int i) {
    return squared(blotches[i] * cosine(i % kBlock, 0) * cosine(i / kBlock, 0) * 4);
  });
  team_for(0, kBlockSize, [&](int i) {
    model.coarse[i] =
        sqrtf(squared(blotches[i]) + squared(residue) * coarse_variance_from(model.fine, i));
  });
  team_once([&] { model.fine[0] = sqrtf(squared(model.fine[0]) + variance_of_mean); });
}

struct FrameFit {
  NoiseModel model;
  bool is_repeat;  // whether the frame was the previous one again
};

// Runs for each channel.
struct FitModel {
  static constexpr int kTeamSize = kWarpSize;

  const FrameSums* sums;
  // Output.
  FrameFit* fits;

  HOST_DEVICE void operator()(int /*x*/, int /*y*/, int channel) const {
    const PatchStatistics own(sums->spectra[channel][kFine]);
    const PatchStatistics luma(sums->spectra[0][kFine]);
    NoiseModel& model = fits[channel].model;
    const float patchiness = patchiness_of(luma);
    team_once([&] {
      model.patchiness = patchiness;
      fits[channel].is_repeat = luma.is_repeat();
    });
    fit_fine(own, luma, patchiness, model.fine);
    // One frame alone can show blotches only in chroma, and they must be in both its channels. Luma
    // has even textures, such as fur, that would pass for them.
    const auto coarse = [&](int which) { return PatchStatistics(sums->spectra[which][kCoarse]); };
    const float confidence =
        channel == 0 ? 0
                     : min(confidence_in_blotches(coarse(1)), confidence_in_blotches(coarse(2)));
    fit_coarse(coarse(channel), confidence, model);
    team_for(0, kBrightnessBins, [&](int bin) {
      model.level_function[bin] =
          clamp(own.level_function(bin), 1 / tuning::kMaxLevelFunction, tuning::kMaxLevelFunction);
    });
  }
};

}  // namespace cudafilters::denoise::noise
