// What the estimator measures of one channel's noise.
#pragma once

#include "kernels/core/team.h"
#include "kernels/denoise/frame_noise.h"

namespace cudafilters::denoise::noise {

// The noise's sigma, in levels, at each frequency of a block's DCT.
using Spectrum = float[kBlockSize];

// At a given brightness, the noise is a spectrum times the noise level function.
struct NoiseModel {
  Spectrum fine;
  // In blocks of the means of tiles, once BM3D has run at full size.
  Spectrum coarse;
  float level_function[kBrightnessBins];
  float patchiness;  // as in NoiseProfile
};

// The pointers are into the back end's memory. Both are null if nothing was measured.
struct Measurement {
  const NoiseModel* models = nullptr;  // one for each channel
  Table<float> luma_means;             // of each tile
};

// Groups of frequencies. A block's mean is in none, and band_of() gives kBands for it.
enum Band { kLow, kMiddle, kHigh, kBands };

HOST_DEVICE constexpr Band band_of(int frequency) {
  const int sum = frequency % kBlock + frequency / kBlock;
  if (sum == 0) return kBands;
  return sum < tuning::kMiddleBandStart ? kLow : sum < tuning::kHighBandStart ? kMiddle : kHigh;
}

HOST_DEVICE constexpr int band_size(Band band) {
  const auto count = [](Band wanted) {
    int size = 0;
    for (int i = 0; i < kBlockSize; i++) size += band_of(i) == wanted ? 1 : 0;
    return size;
  };
  constexpr int kLowSize = count(kLow);
  constexpr int kMiddleSize = count(kMiddle);
  constexpr int kHighSize = count(kHigh);
  return band == kLow ? kLowSize : band == kMiddle ? kMiddleSize : kHighSize;
}

// A whole warp calls these two together. `sigma_at` takes a frequency.
template <typename SigmaAt>
HOST_DEVICE float band_mean(Band band, SigmaAt sigma_at) {
  const float sum =
      team_sum(kBlockSize, [&](int i) { return band_of(i) == band ? sigma_at(i) : 0; });
  return sum / static_cast<float>(band_size(band));
}

// This is 0 for white noise, even with some texture added, and 1 for clearly coloured noise.
template <typename SigmaAt>
HOST_DEVICE float colouredness(SigmaAt sigma_at) {
  const float high = band_mean(kHigh, sigma_at) + 1e-6F;
  return max(
      ramp(band_mean(kMiddle, sigma_at) / high, tuning::kColouredMiddleFrom,
           tuning::kColouredMiddleTo),
      ramp(band_mean(kLow, sigma_at) / high, tuning::kColouredLowFrom, tuning::kColouredLowTo));
}

}  // namespace cudafilters::denoise::noise
