#include "kernels/denoise/bm3d/transform.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

#include "kernels/denoise/dct.h"

namespace cudafilters::denoise::bm3d {
namespace {

using Row = std::array<double, kBlock>;
using Matrix = std::array<Row, kBlock>;

Matrix identity() {
  Matrix matrix{};
  for (int i = 0; i < kBlock; i++) matrix[i][i] = 1;
  return matrix;
}

void add_scaled(Row& to, const Row& from, double factor) {
  for (int i = 0; i < kBlock; i++) to[i] += factor * from[i];
}

void scale(Row& row, double factor) {
  for (double& value : row) value *= factor;
}

Matrix dct_matrix() {
  Matrix matrix;
  for (int frequency = 0; frequency < kBlock; frequency++) {
    for (int i = 0; i < kBlock; i++) {
      matrix[frequency][i] = std::cos(std::numbers::pi * frequency * (i + 0.5) / kBlock);
    }
  }
  return matrix;
}

// A periodic wavelet transform with Haar's high-pass filter, taken down to a single mean.
Matrix wavelet(const std::vector<double>& low_pass) {
  const int taps = static_cast<int>(low_pass.size());
  const int lead = taps / 2 - 1;
  Matrix matrix = identity();
  for (int length = kBlock; length > 1; length /= 2) {
    const Matrix finer = matrix;
    for (int even = 0; even < length; even += 2) {
      Row& mean = matrix[even / 2] = {};
      for (int tap = 0; tap < taps; tap++) {
        add_scaled(mean, finer[(even + tap - lead + kBlock) % length], low_pass[tap]);
      }
      add_scaled(matrix[(length + even) / 2] = finer[even], finer[even + 1], -1);
    }
  }
  return matrix;
}

// Gauss-Jordan elimination.
Matrix inverted(Matrix matrix) {
  Matrix inverse = identity();
  for (int column = 0; column < kBlock; column++) {
    const auto* pivot = std::max_element(
        matrix.cbegin() + column, matrix.cend(),
        [&](const Row& a, const Row& b) { return std::abs(a[column]) < std::abs(b[column]); });
    std::swap(inverse[column], inverse[pivot - matrix.cbegin()]);
    std::swap(matrix[column], matrix[pivot - matrix.cbegin()]);
    scale(inverse[column], 1 / matrix[column][column]);
    scale(matrix[column], 1 / matrix[column][column]);
    for (int row = 0; row < kBlock; row++) {
      if (row == column) continue;
      add_scaled(inverse[row], inverse[column], -matrix[row][column]);
      add_scaled(matrix[row], matrix[column], -matrix[row][column]);
    }
  }
  return inverse;
}

// basis_at(frequency, sample) gives the other basis.
template <typename BasisAt>
BasisChange change_from_dct(BasisAt basis_at) {
  BasisChange change{};
  for (int to = 0; to < kBlock; to++) {
    for (int from = 0; from < kBlock; from++) {
      std::complex<double> product = 0;
      for (int x = 0; x < kBlock; x++)
        product += std::complex<double>(basis_at(to, x)) * static_cast<double>(cosine(from, x));
      change.at[to][from] = static_cast<float>(std::norm(product));
    }
  }
  return change;
}

Transform fourier_transform() {
  Transform transform{};
  transform.from_dct = change_from_dct([](int frequency, int x) {
    return std::polar(1 / std::sqrt(kBlock), 2 * std::numbers::pi * frequency * x / kBlock);
  });
  return transform;
}

Transform transform_of(Matrix forward) {
  for (Row& row : forward) {
    scale(row, 1 / std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0)));
  }
  const Matrix inverse = inverted(forward);
  Transform transform{};
  for (int i = 0; i < kBlock; i++) {
    for (int j = 0; j < kBlock; j++) {
      transform.forward[i][j] = static_cast<float>(forward[i][j]);
      transform.inverse[i][j] = static_cast<float>(inverse[i][j]);
    }
  }
  transform.from_dct =
      change_from_dct([&](int frequency, int x) { return transform.forward[frequency][x]; });
  return transform;
}

// All learned rows but the first would sum to zero if they had not been rounded.
Matrix with_exact_sums(const float (&rows)[kBlock][kBlock]) {
  Matrix matrix;
  for (int i = 0; i < kBlock; i++) {
    const double mean = i == 0 ? 0 : std::accumulate(rows[i], rows[i] + kBlock, 0.0) / kBlock;
    for (int j = 0; j < kBlock; j++) matrix[i][j] = rows[i][j] - mean;
  }
  return matrix;
}

}  // namespace

Transform make_transform(Basis basis) {
  if (basis == Basis::kDct) return transform_of(dct_matrix());
  if (basis == Basis::kHaar) return transform_of(wavelet({1, 1}));
  if (basis == Basis::kFourier) return fourier_transform();
  // These are the taps of the biorthogonal 1.5 wavelet.
  return transform_of(wavelet({3, -3, -22, 22, 128, 128, 22, -22, -3, 3}));
}

Transform make_transform(const LearnedPass& pass) {
  Transform transform = transform_of(with_exact_sums(pass.basis));
  const Matrix synthesis = with_exact_sums(pass.synthesis);
  for (int sample = 0; sample < kBlock; sample++) {
    for (int frequency = 1; frequency < kBlock; frequency++)
      transform.inverse[sample][frequency] = static_cast<float>(synthesis[frequency][sample]);
  }
  return transform;
}

}  // namespace cudafilters::denoise::bm3d
