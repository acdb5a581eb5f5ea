// Shrinking in the 3D Fourier basis.
//
// Groups are real, so two share one complex transform, as its real and imaginary parts. They are
// separated by combining each coefficient with its mirror image at the opposite frequency.
#pragma once

#include "kernels/denoise/bm3d/shrink.h"

namespace cudafilters::denoise::bm3d::wide {

struct alignas(8) Complex {
  float real, imaginary;
};

// Coefficients are numbered by row, then by column, then by block: cuFFT is fastest with the
// longest axis innermost.
HOST_DEVICE constexpr int mirror_image(unsigned index, unsigned group_size) {
  const unsigned pixel = index / group_size;
  return static_cast<int>((-(pixel / kBlock) % kBlock * kBlock + -pixel % kBlock) * group_size +
                          -index % group_size);
}

// Aggregation is what costs most here, and the farther half gains little in either pass.
HOST_DEVICE constexpr int fourier_aggregated_blocks(int group_size) {
  return aggregated_blocks(Shrinker::kWiener, group_size);
}

struct PairCoefficient {
  Complex first, second;

  HOST_DEVICE PairCoefficient(Complex both, Complex mirror)
      : first{(both.real + mirror.real) / 2, (both.imaginary - mirror.imaginary) / 2},
        second{(both.imaginary + mirror.imaginary) / 2, (mirror.real - both.real) / 2} {}
};

struct PairGains {
  float first = 1, second = 1;

  // Returns what the gains remove from both groups, combined again for the inverse transform.
  [[nodiscard]] HOST_DEVICE Complex removed_from(const PairCoefficient& noisy) const {
    return {(1 - first) * noisy.first.real - (1 - second) * noisy.second.imaginary,
            (1 - first) * noisy.first.imaginary + (1 - second) * noisy.second.real};
  }
};

// The transforms are not normalised. The hard threshold takes the noisy spectrum as its pilot.
class FourierShrinker {
 public:
  HOST_DEVICE FourierShrinker(Shrinker shrinker, float sigma, int group_size)
      : is_wiener_(shrinker == Shrinker::kWiener),
        white_limit_(static_cast<float>(group_size * kBlockSize) *
                     (is_wiener_ ? wiener_variance(sigma) : kThresholdPower * sigma * sigma)) {}

  // The shares are each group's noise at this frequency, relative to sigma.
  HOST_DEVICE PairGains operator()(const PairCoefficient& pilot, float first_share,
                                   float second_share) const {
    return {gain(pilot.first, first_share), gain(pilot.second, second_share)};
  }

 private:
  static constexpr float kThresholdPower = tuning::kFourierThreshold * tuning::kFourierThreshold;

  [[nodiscard]] HOST_DEVICE float gain(Complex pilot, float share) const {
    const float limit = white_limit_ * share * share;
    const float power = pilot.real * pilot.real + pilot.imaginary * pilot.imaginary;
    return is_wiener_ ? power / (power + limit) : power > limit ? 1.0F : 0.0F;
  }

  bool is_wiener_;
  float white_limit_;
};

}  // namespace cudafilters::denoise::bm3d::wide
