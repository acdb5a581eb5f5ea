// A block's values: their order, their place in memory, and their normalisation.
#pragma once

#include <cmath>

#include "kernels/hog/hog.h"

namespace cudafilters::hog {

// Where a cell's bins begin within its block.
HOST_DEVICE inline int cell_offset(const Params& params, int x, int y) {
  const bool by_rows = params.variant == Variant::kSkimage;
  return (by_rows ? y * params.block.width + x : x * params.block.height + y) * params.bins;
}

// The strides, in floats, to the next block across, to the next block down, and to a block's next
// quad. A quad is four consecutive values of a block.
struct Layout {
  int across, down, quad;

  [[nodiscard]] HOST_DEVICE int offset(int x, int y, int value = 0) const {
    return x * across + y * down + (value >> 2) * quad + (value & 3);
  }
};

HOST_DEVICE inline Layout descriptor_layout(const Params& params, Size blocks) {
  const int floats = params.block_floats();
  if (params.variant == Variant::kSkimage) return {floats, floats * blocks.width, 4};
  return {floats * blocks.height, floats, 4};
}

// Normalises a block in one round, or two for L2-Hys. A round sums term() over the values,
// multiplies each value by scale() of that sum, and passes it through finish().
class Normaliser {
 public:
  HOST_DEVICE explicit Normaliser(const Params& params)
      : is_opencv_(params.variant == Variant::kOpenCv),
        norm_(is_opencv_ ? Norm::kL2Hys : params.norm),
        clip_(params.clip),
        floats_(static_cast<float>(params.block_floats())) {}

  [[nodiscard]] HOST_DEVICE int rounds() const { return norm_ == Norm::kL2Hys ? 2 : 1; }

  [[nodiscard]] HOST_DEVICE float term(float value) const {
    return is_l1() ? value : value * value;
  }

  [[nodiscard]] HOST_DEVICE float scale(int round, float sum) const {
    // These keep a nearly flat block from being scaled up to full contrast. The first is
    // scikit-image's, and the others are OpenCV's for its two rounds.
    constexpr float kEpsilon = 1e-5F;
    constexpr float kFirstEpsilonPerValue = 0.1F;
    constexpr float kSecondEpsilon = 1e-3F;
    if (is_opencv_)
      return 1 / (std::sqrt(sum) + (round == 0 ? kFirstEpsilonPerValue * floats_ : kSecondEpsilon));
    return 1 / (is_l1() ? sum + kEpsilon : std::sqrt(sum + kEpsilon * kEpsilon));
  }

  [[nodiscard]] HOST_DEVICE float finish(int round, float scaled) const {
    if (norm_ == Norm::kL1Sqrt) return std::sqrt(scaled);
    return round + 1 < rounds() ? min(scaled, clip_) : scaled;
  }

 private:
  [[nodiscard]] HOST_DEVICE bool is_l1() const {
    return norm_ == Norm::kL1 || norm_ == Norm::kL1Sqrt;
  }

  bool is_opencv_;
  Norm norm_;
  float clip_;
  float floats_;
};

}  // namespace cudafilters::hog
