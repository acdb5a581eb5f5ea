#include "kernels/blur/cuda/tensor.h"

namespace cudafilters::blur::cuda {
namespace {

uint32_t integer_weight(const AxisFilter& filter, int offset) {
  if (std::abs(offset) > filter.radius()) return 0;
  return static_cast<uint32_t>(filter.taps[filter.radius() + offset] * kUnit);
}

template <typename Element>
TensorWeights::Matrix make_matrix(const Element& element) {
  TensorWeights::Matrix matrix{};
  for (int row = 0; row < kSquare; row++) {
    for (int column = 0; column < kSquare; column++)
      matrix[row % 8 * 4 + column / 4][row / 8] |= element(row, column) << (column % 4 * 8);
  }
  return matrix;
}

// A lane gets two neighbouring results from each half of a product, so the four that it packs into
// a word are numbers 2n, 2n + 1, 2n + 8 and 2n + 9. The weights undo that shuffle.
constexpr int packed_from(int byte) { return byte / 4 * 2 + byte % 2 + byte / 2 % 2 * 8; }
constexpr int packed_into(int result) { return result % 8 / 2 * 4 + result % 2 + result / 8 * 2; }
static_assert(packed_from(packed_into(5)) == 5 && packed_from(packed_into(10)) == 10);

}  // namespace

bool suits_tensor_cores(const Filter& filter) {
  return filter.is_integer() && filter.x.radius() > 0 && filter.y.radius() > 0;
}

TensorWeights make_tensor_weights(const Filter& filter, int channels) {
  TensorWeights weights{};
  const int halo = halo_squares(filter.x.radius(), channels);
  for (int square = 0; square <= 2 * halo; square++) {
    weights.across[square] = make_matrix([&](int result, int byte) {
      const int offset = (square - halo) * kSquare + byte - packed_into(result);
      return offset % channels == 0 ? integer_weight(filter.x, offset / channels) : 0;
    });
  }
  for (int square = 0; square < kMaxTall; square++) {
    weights.down[square] = make_matrix([&](int y, int byte) {
      return integer_weight(filter.y, square * kSquare + packed_from(byte) - filter.y.radius() - y);
    });
  }
  return weights;
}

}  // namespace cudafilters::blur::cuda
