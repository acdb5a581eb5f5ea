// From one frame's evidence to a model of its noise.
//
// The difference from the last frame is free of still texture, but blind to noise that a codec
// repeats. The frame alone is believed as far as it looks like noise: alike in every block, and in
// both directions.
#pragma once

#include "kernels/denoise/bm3d/camera/evidence.h"

namespace cudafilters::denoise::camera {

using Spectrum = float[kBlockSize];

// Deviations are in levels, in the DCT, and are multiplied by the curve.
struct NoiseModel {
  Spectrum fine;
  Spectrum coarse;  // in blocks of tiles' means, once the fine passes have run
  float curve[kBrightnessBins];
  float patchiness;  // as in NoiseInUse
};

// From 0 for white noise, or for what texture could make of that, to 1.
template <typename Deviation>
HOST_DEVICE float colour_of(Deviation deviation) {
  const float high = band_mean(kHigh, deviation) + 1e-6F;
  return max(ramp(band_mean(kMiddle, deviation) / high, 1.2F, 1.7F),
             ramp(band_mean(kLow, deviation) / high, 2.5F, 4));
}

// From 0 to 1. Photographs' calm blocks mostly have a doubt over 0.4, and noise under 0.2.
HOST_DEVICE inline float trust_in_frame(const Evidence& evidence) {
  if (evidence.is_empty()) return 0;
  const float doubt =
      min(evidence.unevenness(kInFrame, kLow), evidence.unevenness(kInFrame, kMiddle)) +
      evidence.lopsidedness() / 2;
  return 1 - max(ramp(doubt, 0.2F, 0.4F), ramp(evidence.unevenness(kInFrame, kLow), 0.3F, 0.45F));
}

// Clean video changes unevenly too, but by far less than its calm blocks hold.
HOST_DEVICE inline float patchiness_of(const Evidence& luma) {
  const float changing = luma.in_band(kInDifference, kLow) / (luma.in_band(kInFrame, kLow) + 1e-6F);
  return ramp(changing, 0.3F, 0.5F) * ramp(luma.unevenness(kInDifference, kMiddle), 0.3F, 0.7F);
}

// A block's mean is nearly all picture, so its noise continues the slope of the next frequencies'.
HOST_DEVICE inline void continue_to_mean(Spectrum& spectrum) {
  only_once(
      [&] { spectrum[0] = spectrum[1] * clamp(spectrum[1] / (spectrum[2] + 1e-6F), 1.0F, 2.0F); });
}

HOST_DEVICE inline void fit_fine(const Evidence& evidence, const Evidence& luma, float patchiness,
                                 Spectrum& spectrum) {
  // Patchy noise is this many times its mean where it is, and falls this slowly with frequency.
  constexpr float kPatchyPeak = 3;
  constexpr float kPatchyFall = 0.85F;
  const float white = evidence.in_band(kInFrame, kHigh);
  const float colour = colour_of([&](int i) { return evidence.in_frame(i); });
  const float luma_colour = colour_of([&](int i) { return luma.in_frame(i); });
  const float luma_trust = trust_in_frame(luma);
  // Chroma that a camera has smoothed looks less like noise than the luma that came with it.
  const float trust = max(trust_in_frame(evidence), luma_trust * luma_colour);
  // The highest frequencies show a floor of noise under any texture. Half of it is sure even in a
  // frame that looks clean.
  const float floor_share = 1 - min(colour * (1 - trust), luma_colour * (1 - luma_trust)) / 2;
  shared_for(1, kBlockSize, [&](int i) {
    const float bound = evidence.in_frame(i);
    const float floor = mix(white, min(bound, white), colour) * floor_share;
    const float changing = min(bound, evidence.in_difference(i));
    spectrum[i] =
        max(mix(floor, bound, colour * trust), changing * mix(1, kPatchyPeak, patchiness));
  });
  const float low = band_mean(kLow, [&](int i) { return spectrum[i]; });
  shared_for(1, kBlockSize, [&](int i) {
    const int steps = i % kBlock + i / kBlock - 2;
    const float fall = powf(kPatchyFall, static_cast<float>(steps));
    spectrum[i] = max(spectrum[i], patchiness * low * fall);
  });
  continue_to_mean(spectrum);
}

// The variance that a fine spectrum implies in a block of tiles' means, whose frequencies are a
// quarter of their numbers. Taking a mean dulls the higher ones.
HOST_DEVICE inline float variance_among_tiles(const Spectrum& fine, int frequency) {
  const auto share = [](int coarse, int step) {
    const float past = static_cast<float>(coarse % kTile) / kTile;
    const float dulling = 1 - 0.011F * static_cast<float>(coarse * coarse);
    return (step == 1 ? past : 1 - past) * dulling / kTile;
  };
  const int across = frequency % kBlock;
  const int down = frequency / kBlock;
  float variance = 0;
  for (int i = 0; i < 4; i++) {
    variance += share(across, i % 2) * share(down, i / 2) *
                squared(fine[(down / kTile + i / 2) * kBlock + across / kTile + i % 2]);
  }
  return variance;
}

// At the coarse scale, chroma that swings by more than some 7 levels is a pattern.
HOST_DEVICE inline float trust_in_blotches(const Evidence& chroma) {
  const float doubt = chroma.unevenness(kInFrame, kLow) + chroma.lopsidedness() / 2;
  return 1 - max(ramp(doubt, 0.15F, 0.3F), ramp(chroma.in_band(kInFrame, kLow), 18, 24));
}

// Blotches are what the coarse evidence holds beyond twice what the fine spectrum explains.
HOST_DEVICE inline void fit_coarse(const Evidence& evidence, float trust, NoiseModel& model) {
  constexpr float kLeftOfColoured = 0.6F;
  Spectrum& blotches = model.coarse;
  shared_for(1, kBlockSize, [&](int i) {
    const float bound = evidence.in_frame(i);
    const float measured = max(trust * bound, min(bound, evidence.in_difference(i)));
    blotches[i] = sqrtf(max(squared(measured) - 2 * variance_among_tiles(model.fine, i), 0.0F));
  });
  continue_to_mean(blotches);

  // The fine passes take all of white noise that matters, and some of the rest.
  const float left = kLeftOfColoured * (1 - model.patchiness / 2) *
                     colour_of([&](int i) { return model.fine[i]; });
  const float in_block_mean = shared_sum(kBlockSize, [&](int i) {
    return squared(blotches[i] * cosine(i % kBlock, 0) * cosine(i / kBlock, 0) * 4);
  });
  shared_for(0, kBlockSize, [&](int i) {
    model.coarse[i] =
        sqrtf(squared(blotches[i]) + squared(left) * variance_among_tiles(model.fine, i));
  });
  only_once([&] { model.fine[0] = sqrtf(squared(model.fine[0]) + in_block_mean); });
}

struct Fit {
  NoiseModel model;
  bool is_repeat;  // whether the frame was the last one again
};

// For each channel.
struct FitModel {
  static constexpr int kTeamSize = kWholeWarp;
  // A bin that is further from the rest is more likely texture, or a flat area that a codec made.
  static constexpr float kMostCurve = 2.5F;

  const Tally* tally;
  Fit* fits;

  HOST_DEVICE void operator()(const Work& /*work*/, int /*x*/, int /*y*/, int index) const {
    const Evidence own(tally->sums[index][kFine]);
    const Evidence luma(tally->sums[0][kFine]);
    NoiseModel& model = fits[index].model;
    const float patchiness = patchiness_of(luma);
    only_once([&] {
      model.patchiness = patchiness;
      fits[index].is_repeat = luma.is_repeat();
    });
    fit_fine(own, luma, patchiness, model.fine);
    // In one frame, blotches must show in both chroma channels. Luma has even textures, such as
    // fur, that would pass for them.
    const auto coarse = [&](int channel) { return Evidence(tally->sums[channel][kCoarse]); };
    const float trust =
        index == 0 ? 0 : min(trust_in_blotches(coarse(1)), trust_in_blotches(coarse(2)));
    fit_coarse(coarse(index), trust, model);
    shared_for(0, kBrightnessBins, [&](int bin) {
      model.curve[bin] = clamp(own.at_brightness(bin), 1 / kMostCurve, kMostCurve);
    });
  }
};

}  // namespace cudafilters::denoise::camera
