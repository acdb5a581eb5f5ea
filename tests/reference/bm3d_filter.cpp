#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/reference/bm3d_stages.h"

namespace cudafilters::reference {
namespace {

using denoise::Basis;
using Complex = std::complex<double>;

constexpr int kFrequencies = kBlock * kBlock;

// A periodic wavelet with this low-pass filter and Haar's high-pass, down to one mean.
Matrix wavelet(int size, const std::vector<double>& low_pass) {
  const int taps = static_cast<int>(low_pass.size());
  Matrix whole(size, size, [](int x, int y) { return x == y; });
  for (int length = size; length > 1; length /= 2) {
    Matrix step(size, size, [&](int x, int y) { return x == y && y >= length; });
    for (int i = 0; i < length / 2; i++) {
      for (int tap = 0; tap < taps; tap++) {
        step((2 * i + tap + 1 - taps / 2 + size) % length, i) += low_pass[tap];
      }
      step(2 * i, length / 2 + i) = 1;
      step(2 * i + 1, length / 2 + i) = -1;
    }
    whole = step * whole;
  }
  return whole.with_unit_rows();
}

Matrix haar(int size) { return wavelet(size, {1, 1}); }

MatrixOf<Complex> fourier(int size) {
  return {size, size, [&](int x, int y) {
            return std::polar(1 / std::sqrt(size), -2 * std::numbers::pi * x * y / size);
          }};
}

Matrix learned_rows(const float (&rows)[kBlock][kBlock]) {
  return {kBlock, kBlock, [&](int x, int y) {
            return y == 0 ? 1 / std::sqrt(kBlock)
                          : rows[y][x] - std::accumulate(rows[y], rows[y] + kBlock, 0.0) / kBlock;
          }};
}

Matrix real_basis(const Pass& pass) {
  if (pass.basis == Basis::kDct) return dct();
  if (pass.basis == Basis::kHaar) return haar(kBlock);
  if (pass.basis == Basis::kBior)
    return wavelet(kBlock, {3, -3, -22, 22, 128, 128, 22, -22, -3, 3});
  return learned_rows(pass.learned->basis).with_unit_rows();
}

double kaiser(int i) {
  const double from_centre = 2.0 * i / (kBlock - 1) - 1;
  return std::cyl_bessel_i(0, 2 * std::sqrt(1 - from_centre * from_centre)) /
         std::cyl_bessel_i(0, 2.0);
}

// Each row of `blocks` is one block. This transforms it along its rows, and then down its columns.
template <typename Number>
MatrixOf<Number> transform_blocks(const MatrixOf<Number>& basis, const MatrixOf<Number>& blocks) {
  MatrixOf<Number> result(kFrequencies, blocks.height());
  for (int block = 0; block < blocks.height(); block++) {
    Number rows[kBlock][kBlock] = {};
    for (int i = 0; i < kFrequencies; i++) {
      for (int u = 0; u < kBlock; u++)
        rows[i / kBlock][u] += basis(i % kBlock, u) * blocks(i, block);
    }
    for (int i = 0; i < kFrequencies; i++) {
      for (int u = 0; u < kBlock; u++)
        result(i / kBlock * kBlock + u, block) +=
            basis(i % kBlock, i / kBlock) * rows[i % kBlock][u];
    }
  }
  return result;
}

// Spectra have a column for each frequency in a block, and a row for each across the group.
struct GroupNoise {
  double sigma;
  Matrix relative_sigmas;  // one row

  [[nodiscard]] double at(int frequency) const { return sigma * relative_sigmas(frequency, 0); }
};

template <typename Number>
Matrix gains_of(const MatrixOf<Number>& pilot_or_noisy, const GroupNoise& noise, bool has_pilot,
                const Pass& pass) {
  // A wavelet's coefficient can equal the threshold exactly. The margin then removes it.
  const double threshold = pass.basis == Basis::kFourier ? 2.3 : 2.8 * (1 + 1e-5);
  const double variance = 1 / (pass.learned != nullptr ? 1 : 1 + noise.sigma / 60);
  return {pilot_or_noisy.width(), pilot_or_noisy.height(), [&](int x, int y) {
            const double power = std::norm(pilot_or_noisy(x, y) / noise.at(x));
            if (x == 0 && y == 0) return 1.0;
            return has_pilot ? power / (power + variance)
                             : static_cast<double>(power > threshold * threshold);
          }};
}

template <size_t kCount>
double dot(const float (&weights)[kCount], const std::array<double, kCount>& features) {
  return std::inner_product(features.begin(), features.end(), weights, 0.0);
}

// A row of the Haar transform compares two halves of some blocks. Its slot is the first block of
// the second half.
int slot_of(int row, int size) {
  if (row == 0) return 0;
  const auto rows_in_level = 1 << (std::bit_width(static_cast<unsigned>(row)) - 1);
  const int blocks = size / rows_in_level;
  return (row - rows_in_level) * blocks + blocks / 2;
}

// kernels/denoise/bm3d/curves.h gives the letters.
void follow_curves(Matrix& spectrum, const Matrix& pilot, const GroupNoise& noise, double kept,
                   const denoise::bm3d::LearnedPass& learned) {
  const int size = spectrum.height();
  const auto& weights = learned.curves.weights;
  const Matrix p(kFrequencies, size, [&](int x, int y) { return pilot(x, y) / noise.at(x); });
  const Matrix q(kFrequencies, size,
                 [&](int x, int y) { return (spectrum(x, y) - pilot(x, y)) / (4 * noise.at(x)); });
  for (int x = 0; x < kFrequencies; x++) {
    const auto power_of = [&](const Matrix& values) {
      double sum = 0;
      for (int y = 1; y < size; y++) sum += values(x, y) * values(x, y);
      return sum / (size - 1);
    };
    const std::array group = {1 / (1 + 4 * power_of(p)), 1 / (1 + 50 * power_of(p)),
                              1 / (1 + 16 * power_of(q)),
                              x == 0 ? 1 : 1 / (1 + p(x, 0) * p(x, 0) / 8), 1 / (1 + kept / 8)};
    const int high = std::max(x % kBlock, x / kBlock);
    const int in_triangle = high * (high + 1) / 2 + std::min(x % kBlock, x / kBlock);
    const double log_sigma = std::log(std::clamp(noise.sigma, 2.0, 100.0) / 25);
    for (int y = 0; y < size; y++) {
      const int curve = std::min(y, 1);
      const auto shared_sum = [&](int i) {
        const denoise::bm3d::CurveBias& bias = learned.curves.biases[curve][i];
        return bias.by_frequency[in_triangle] + bias.per_log_sigma * log_sigma +
               dot(weights.group[curve][i], group);
      };
      const auto& outputs = weights.outputs[y == 0 ? 0 : (slot_of(y, size) - 1) % 8 + 1];
      const double r = x == 0 && y == 0 ? 0 : 1 / (1 + p(x, y) * p(x, y));
      const std::array own = {r, std::clamp(q(x, y) * p(x, y) * r + 0.5, 0.0, 1.0),
                              std::min(q(x, y) * q(x, y), 1.0)};
      double a = outputs[4][0];
      double b = outputs[4][1];
      for (int i = 0; i < 4; i++) {
        const double unit = std::clamp(dot(weights.own[curve][i], own) + shared_sum(i), 0.0, 1.0);
        a += unit * outputs[i][0];
        b += unit * outputs[i][1];
      }
      spectrum(x, y) -= noise.at(x) * (r * (a * q(x, y) + b * p(x, y)) + shared_sum(4) * q(x, y));
    }
  }
}

// Returns the group's weight, as a share of the most. It counts the coefficients that reach the
// aggregated blocks.
template <typename Number>
double shrink(MatrixOf<Number>& spectrum, const MatrixOf<Number>* pilot, const GroupNoise& noise,
              const MatrixOf<Number>& across, int aggregated, const Pass& pass) {
  const Matrix gains =
      gains_of(pilot != nullptr ? *pilot : spectrum, noise, pilot != nullptr, pass);
  double kept = 0;
  for (int y = 0; y < gains.height(); y++) {
    double reach = 0;
    for (int block = 0; block < aggregated; block++) reach += std::norm(across(block, y));
    for (int x = 0; x < kFrequencies && reach > 0; x++) kept += gains(x, y) * gains(x, y);
  }
  if constexpr (std::is_same_v<Number, double>) {
    if (pilot != nullptr && pass.learned != nullptr) {
      follow_curves(spectrum, *pilot, noise, kept, *pass.learned);
      return 1 / std::sqrt(kept);
    }
  }
  spectrum = {kFrequencies, gains.height(),
              [&](int x, int y) { return spectrum(x, y) * gains(x, y); }};
  return 1 / (pilot != nullptr ? kept : std::sqrt(kept));
}

template <typename Number>
Matrix filter_in(const MatrixOf<Number>& basis, MatrixOf<Number> (*across_for)(int size),
                 const Channel& channel, const Matrix* pilot, const std::vector<Group>& groups,
                 const Pass& pass) {
  using Spectrum = MatrixOf<Number>;
  Spectrum synthesis = basis.inverse();
  if (pass.learned != nullptr) {
    const Matrix rows = learned_rows(pass.learned->synthesis);
    synthesis = {kBlock, kBlock, [&](int x, int y) { return rows(y, x); }};
  }
  const Matrix window(kBlock, kBlock, [](int x, int y) { return kaiser(x) * kaiser(y); });
  Matrix sums(channel.noisy.width(), channel.noisy.height());
  Matrix weights = sums;
  Spectrum across(0, 0);
  Spectrum back_across(0, 0);
  for (const Group& group : groups) {
    const int size = static_cast<int>(group.size());
    if (size != across.width()) {
      across = across_for(size);
      back_across = across.inverse();
    }
    // Only the nearer half of a large group is aggregated, except by a hard threshold in a real
    // basis.
    const bool is_halved = size > 8 && (pilot != nullptr || pass.basis == Basis::kFourier);
    const int aggregated = is_halved ? size / 2 : size;
    const auto spectrum_of = [&](const Matrix& plane) {
      return across * transform_blocks(basis, Spectrum(kFrequencies, size, [&](int i, int block) {
                                         return plane(group[block].x + i % kBlock,
                                                      group[block].y + i / kBlock);
                                       }));
    };
    const Spectrum noisy = spectrum_of(channel.noisy);
    Spectrum spectrum = noisy;
    const Spectrum pilot_or_noisy = pilot != nullptr ? spectrum_of(*pilot) : spectrum;
    const GroupNoise noise{channel.sigma, Matrix(kFrequencies, 1, [&](int frequency, int /*y*/) {
                             return channel.relative_sigma
                                        ? channel.relative_sigma(pass.index, group.front(),
                                                                 frequency)
                                        : 1;
                           })};
    const double share = shrink(spectrum, pilot != nullptr ? &pilot_or_noisy : nullptr, noise,
                                across, aggregated, pass);
    const double weight = std::ceil(channel.max_weight * share - 1e-9);
    const Spectrum removed(kFrequencies, size,
                           [&](int x, int y) { return noisy(x, y) - spectrum(x, y); });
    const Spectrum blocks = transform_blocks(synthesis, back_across * removed);
    for (int i = 0; i < kFrequencies * aggregated; i++) {
      const int block = i % aggregated;
      const Point at{i / aggregated % kBlock, i / aggregated / kBlock};
      sums(group[block].x + at.x, group[block].y + at.y) +=
          weight * window(at.x, at.y) * std::real(blocks(i / aggregated, block));
      weights(group[block].x + at.x, group[block].y + at.y) += weight * window(at.x, at.y);
    }
  }
  return {sums.width(), sums.height(),
          [&](int x, int y) { return channel.noisy(x, y) - sums(x, y) / weights(x, y); }};
}

}  // namespace

Matrix dct() {
  return Matrix(kBlock, kBlock,
                [](int x, int y) {
                  return std::cos(std::numbers::pi * y * (2 * x + 1) / (2 * kBlock));
                })
      .with_unit_rows();
}

Matrix filter(const Channel& channel, const Matrix* pilot, const std::vector<Group>& groups,
              const Pass& pass) {
  if (pass.basis == Basis::kFourier)
    return filter_in(fourier(kBlock), fourier, channel, pilot, groups, pass);
  return filter_in(real_basis(pass), haar, channel, pilot, groups, pass);
}

}  // namespace cudafilters::reference
