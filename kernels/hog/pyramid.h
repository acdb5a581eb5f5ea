// The scales of a search, and how each is resized from the frame, as OpenCV does both.
#pragma once

#include "kernels/hog/source.h"

namespace cudafilters::hog {

// A pixel or row lies between two of the frame's.
struct alignas(4) Tap {
  static constexpr int kUnit = 256;

  uint16_t first;
  uint16_t weight;  // of the next one, in 1 / kUnit; 0 at the frame's edge

  [[nodiscard]] HOST_DEVICE int second() const { return first + (weight > 0 ? 1 : 0); }
  [[nodiscard]] HOST_DEVICE int mix(int a, int b) const {
    return a * (kUnit - weight) + b * weight;
  }
  // From a mix of mixes.
  HOST_DEVICE static uint8_t rounded(unsigned sum) {
    return (sum + kUnit * kUnit / 2) / (kUnit * kUnit);
  }
};

struct Level {
  double scale;
  Size size;
  size_t first_tap;  // those for its columns, then those for its rows
};

struct Pyramid {
  Pyramid(Size frame, const Model& model, double scale_step);

  std::vector<Level> levels;  // each holds a window
  std::vector<Tap> taps;
};

}  // namespace cudafilters::hog
