// The scales of a search, and how each is resized from the frame, as OpenCV does both.
#pragma once

#include "kernels/hog/source.h"

namespace cudafilters::hog {

// Linear interpolation along one axis: a resized column or row lies between two of the frame's.
struct alignas(4) Tap {
  static constexpr int kUnit = 256;

  uint16_t first;
  uint16_t weight;  // of the next one, in 1 / kUnit; 0 at the frame's edge

  [[nodiscard]] HOST_DEVICE int second() const { return first + (weight > 0 ? 1 : 0); }
  [[nodiscard]] HOST_DEVICE int lerp(int a, int b) const {
    return a * (kUnit - weight) + b * weight;
  }
  // Rounds a value that has been interpolated along both axes, and so is scaled by kUnit squared.
  HOST_DEVICE static uint8_t rounded(unsigned sum) {
    return (sum + kUnit * kUnit / 2) / (kUnit * kUnit);
  }
};

struct PyramidLevel {
  double scale;
  Size size;         // with the padding
  size_t first_tap;  // the taps for its columns start here, and those for its rows follow
};

struct Scales {
  double first = 1;  // below 1, the frame is enlarged
  double step = 1;
  int padding = 0;  // each level's edge is repeated this many times on every side
};

struct Pyramid {
  Pyramid(Size frame, const Model& model, const Scales& scales);

  std::vector<PyramidLevel> levels;  // each is large enough for a window
  std::vector<Tap> taps;
};

}  // namespace cudafilters::hog
