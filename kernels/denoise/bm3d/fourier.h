// Shrinking in the 3D Fourier basis.
//
// Groups are real, so two ride in one complex transform, as its real and imaginary parts. A
// coefficient and its mirror image at the opposite frequency tell them apart.
#pragma once

#include "kernels/denoise/bm3d/shrink.h"

namespace cudafilters::denoise {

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

// Adding blocks to the sums is what costs most, and the farther half gains little in either pass.
HOST_DEVICE constexpr int fourier_returned_blocks(int group_size) {
  return returned_blocks(Shrinker::kWiener, group_size);
}

struct PairCoefficient {
  Complex first, second;

  HOST_DEVICE PairCoefficient(Complex both, Complex mirror)
      : first{(both.real + mirror.real) / 2, (both.imaginary - mirror.imaginary) / 2},
        second{(both.imaginary + mirror.imaginary) / 2, (mirror.real - both.real) / 2} {}
};

struct PairGains {
  float first = 1, second = 1;

  // What they remove from both groups, ready for the inverse transform.
  [[nodiscard]] HOST_DEVICE Complex removed_from(const PairCoefficient& noisy) const {
    return {(1 - first) * noisy.first.real - (1 - second) * noisy.second.imaginary,
            (1 - first) * noisy.first.imaginary + (1 - second) * noisy.second.real};
  }
};

// For transforms that are not normalised. The hard threshold takes the noisy spectrum as its pilot.
class FourierShrinker {
 public:
  HOST_DEVICE FourierShrinker(Shrinker shrinker, float sigma, int group_size)
      : is_wiener_(shrinker == Shrinker::kWiener),
        level_(static_cast<float>(group_size * kBlockSize) *
               (is_wiener_ ? wiener_variance(sigma) : kThresholdPower * sigma * sigma)) {}

  // Each group's noise at this frequency is relative to sigma.
  HOST_DEVICE PairGains operator()(const PairCoefficient& pilot, float first_deviation,
                                   float second_deviation) const {
    return {gain(pilot.first, first_deviation), gain(pilot.second, second_deviation)};
  }

 private:
  // Lower than for a real basis, since the magnitude of complex noise has a shorter tail.
  static constexpr float kThresholdPower = 2.3F * 2.3F;

  [[nodiscard]] HOST_DEVICE float gain(Complex pilot, float deviation) const {
    const float level = level_ * deviation * deviation;
    const float power = pilot.real * pilot.real + pilot.imaginary * pilot.imaginary;
    return is_wiener_ ? power / (power + level) : power > level ? 1.0F : 0.0F;
  }

  bool is_wiener_;
  float level_;
};

}  // namespace cudafilters::denoise
