// What a survey's sums say about one channel at one scale. A warp asks together, but for
// in_frame(), in_difference() and at_brightness().
#pragma once

#include "kernels/denoise/bm3d/camera/survey.h"

namespace cudafilters::denoise::camera {

class Evidence {
 public:
  HOST_DEVICE explicit Evidence(const ScaleSums& sums) : sums_(sums) {
    blocks_ =
        shared_sum(kBrightnessBins, [&](int i) { return static_cast<float>(sums.bins[i].blocks); });
  }

  // Each is 0 for a block's mean, and otherwise an upper bound on the noise's deviation, since the
  // picture only ever adds to it. Noise has no direction, so what the frame has in only one is
  // texture.
  [[nodiscard]] HOST_DEVICE float in_frame(int frequency) const {
    return min(deviation(kInFrame, frequency), deviation(kInFrame, mirror(frequency)));
  }
  [[nodiscard]] HOST_DEVICE float in_difference(int frequency) const {
    return (deviation(kInDifference, frequency) + deviation(kInDifference, mirror(frequency))) / 2;
  }
  [[nodiscard]] HOST_DEVICE float in_band(Source source, BandName name) const {
    return band_mean(name, [&](int frequency) { return deviation(source, frequency); });
  }

  // How much a band's magnitude varies among blocks of one brightness, beyond what chance gives.
  [[nodiscard]] HOST_DEVICE float unevenness(Source source, BandName name) const {
    constexpr float kChance = 0.5708F;  // a normal magnitude's variance over its squared mean
    const float mean = in_band(source, name);
    if (mean == 0) return 0;
    const float variance = shared_sum(kBrightnessBins, [&](int i) {
      const BinSums& bin = sums_.bins[i];
      const auto blocks = static_cast<float>(bin.blocks);
      const auto sum = static_cast<float>(bin.bands[source][name]);
      const float squares = static_cast<float>(bin.squared_bands[source][name]) * kSumsPerLevel;
      return sum > 0 ? blocks * (blocks * squares / (sum * sum) - 1) : 0;
    });
    const float power = band_mean(name, [&](int i) { return squared(deviation(source, i)); });
    const float chance = kChance * power / (mean * mean * static_cast<float>(band_size(name)));
    return sqrtf(max(variance / blocks_ - chance, 0.0F));
  }

  // How much stronger the frame is one way than the other.
  [[nodiscard]] HOST_DEVICE float lopsidedness() const {
    const float gaps = shared_sum(kBlockSize, [&](int i) {
      return fabsf(deviation(kInFrame, i) - deviation(kInFrame, mirror(i)));
    });
    const float sum = shared_sum(kBlockSize, [&](int i) { return in_frame(i); });
    return sum > 0 ? gaps / sum : 0;
  }

  // The level at a brightness, relative to that of all blocks. Bins with few blocks follow others.
  [[nodiscard]] HOST_DEVICE float at_brightness(int at) const {
    constexpr float kNeighbourShare = 0.15F;
    // A bin with less holds only an overlay, and says nothing of the scene when it gets as bright.
    constexpr float kOverlayShare = 0.15F;
    // Texture is weakest in these bands.
    const auto upper = [](const BinSums& bin) {
      return static_cast<float>(bin.bands[kInFrame][kMiddle] + bin.bands[kInFrame][kHigh]);
    };
    float overall = 0;
    for (const BinSums& bin : sums_.bins) overall += upper(bin) / max(blocks_, 1.0F);
    float sum = 0;
    float weights = 0;
    for (int i = 0; i < kBrightnessBins; i++) {
      const auto blocks = static_cast<float>(sums_.bins[i].blocks);
      if (upper(sums_.bins[i]) <= kOverlayShare * overall * blocks) continue;
      const float weight = sqrtf(blocks) * powf(kNeighbourShare, static_cast<float>(abs(at - i)));
      sum += weight * upper(sums_.bins[i]) / blocks;
      weights += weight;
    }
    return overall > 0 ? sum / (weights * overall) : 1;
  }

  [[nodiscard]] HOST_DEVICE bool is_empty() const { return blocks_ == 0; }
  [[nodiscard]] HOST_DEVICE bool is_repeat() const {
    return static_cast<float>(sums_.repeats) > 0.99F * blocks_;
  }

 private:
  HOST_DEVICE static int mirror(int frequency) {
    return frequency % kBlock * kBlock + frequency / kBlock;
  }
  [[nodiscard]] HOST_DEVICE float deviation(Source source, int frequency) const {
    constexpr float kMagnitudePerSigma = 0.7978846F;
    return static_cast<float>(sums_.spectrum[source][frequency]) /
           (max(blocks_, 1.0F) * kMagnitudePerSigma * kSumsPerLevel);
  }

  const ScaleSums& sums_;
  float blocks_ = 0;
};

}  // namespace cudafilters::denoise::camera
