// A short blur is two products with banded matrices, computed in squares of 16x16 bytes. This lays
// out the weights of both in the order in which the lanes of a warp hold them.
#pragma once

#include "kernels/blur/filter.h"

namespace cudafilters::blur::cuda {

constexpr int kSquare = 16;

// Counts the squares that the horizontal taps reach on each side of a square.
HOST_DEVICE constexpr int halo_squares(int radius, int channels) {
  return max(1, ceil_div(radius * channels, kSquare));
}
// Counts the squares that the vertical taps of a square span, starting `radius` rows above it.
HOST_DEVICE constexpr int tall_squares(int radius) {
  return max(2, ceil_div(kSquare + 2 * radius, kSquare));
}
constexpr int kMaxHalo = halo_squares(kMaxExactRadius, Surface::kMaxChannels);
constexpr int kMaxTall = tall_squares(kMaxExactRadius);

struct TensorWeights {
  // For each lane, four bytes of each of two rows of a 16x16 matrix.
  using Matrix = std::array<std::array<uint32_t, 2>, 32>;

  std::array<Matrix, 2 * kMaxHalo + 1> across;
  std::array<Matrix, kMaxTall> down;
};

// Whether every weight is an integer that fits a byte. An axis of radius 0 has a weight of 256,
// which does not.
bool suits_tensor_cores(const Filter& filter);
TensorWeights make_tensor_weights(const Filter& filter, int channels);

}  // namespace cudafilters::blur::cuda
