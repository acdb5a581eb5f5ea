// What the estimator measures of one channel's noise.
#pragma once

#include "kernels/denoise/frame_noise.h"

namespace cudafilters::denoise {
struct Texture;
}

namespace cudafilters::denoise::noise {

// A value for each frequency of a block's DCT.
using Spectrum = float[kBlockSize];

// All values are natural logs. At a given brightness, the noise's sigma is a spectrum times the
// noise level function.
struct NoiseModel {
  Spectrum fine;
  // In blocks of the means of tiles.
  Spectrum coarse;
  float level_function[kBrightnessBins];
  // Of the error that `fine` is expected to have.
  float uncertainty;
};

// The running estimate.
struct TrackedNoise {
  NoiseModel model;
  Context context;
  // How far the model moved towards the latest frame's, from 0 to 1.
  float rate;
  // Over all frequencies, in the latest frames. The newest comes first.
  float recent_sigmas[tuning::kMedianFrames];
  // The frames since the model started again.
  unsigned age;
  // If not, the frame had no patch to measure, and the rest means nothing.
  bool is_noisy;
  // Whether the frame follows on from the previous one.
  bool continues;
};

// The pointers are into the back end's memory. All are null if nothing was measured.
struct Measurement {
  const TrackedNoise* tracks = nullptr;  // one for each channel
  PerChannel<Table<Texture>> textures;   // of each tile
};

// A frequency's horizontal and vertical indices add up to this.
HOST_DEVICE constexpr int diagonal_of(int frequency) {
  return frequency % kBlock + frequency / kBlock;
}

// A block's mean is in no band, and this gives kBands for it.
HOST_DEVICE constexpr Band band_of(int frequency) {
  const int diagonal = diagonal_of(frequency);
  if (diagonal == 0) return kBands;
  if (diagonal < tuning::kLowBandStart) return kLowest;
  if (diagonal < tuning::kMiddleBandStart) return kLow;
  return diagonal < tuning::kHighBandStart ? kMiddle : kHigh;
}

HOST_DEVICE constexpr int band_size(int band) {
  const auto count = [](Band wanted) {
    int size = 0;
    for (int i = 0; i < kBlockSize; i++) size += band_of(i) == wanted ? 1 : 0;
    return size;
  };
  constexpr std::array kSizes = {count(kLowest), count(kLow), count(kMiddle), count(kHigh)};
  return kSizes[band];
}

// A whole warp calls these two together. `value_at` takes a frequency.
template <typename ValueAt>
HOST_DEVICE float band_mean(int band, ValueAt value_at) {
  const float sum =
      team_sum(kBlockSize, [&](int i) { return band_of(i) == band ? value_at(i) : 0; });
  return sum / static_cast<float>(band_size(band));
}

// The sigma of the samples, from the log of that at each frequency.
template <typename LogAt>
HOST_DEVICE float overall_sigma(LogAt log_at) {
  return sqrtf(team_sum(kBlockSize, [&](int i) { return expf(2 * log_at(i)); }) / kBlockSize);
}

}  // namespace cudafilters::denoise::noise
