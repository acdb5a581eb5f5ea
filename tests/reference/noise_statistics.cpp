// The statistics of a set of patches, for the reference noise estimator.
#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/reference/noise_patches.h"

namespace cudafilters::reference {
namespace {

constexpr std::array kBandSizes = {5, 9, 21, 28};

double sum_of(const Vector& values) { return std::accumulate(values.begin(), values.end(), 0.0); }
double mean_of(const Vector& values) {
  return values.empty() ? 0 : sum_of(values) / static_cast<double>(values.size());
}
double floored_log(double sigma) { return std::log(std::max(sigma, 1e-3)); }

// For each bin of brightness, the sum of each of its patches' magnitudes in one band.
using BandSums = std::array<Vector, kBins>;

double dispersion(const BandSums& sums, const Matrix& sigmas, int band) {
  const double mean = band_mean(band, sigmas);
  if (mean == 0) return 0;
  Vector variations;
  for (const Vector& in_bin : sums) {
    const double bin_mean = mean_of(in_bin);
    for (const double sum : in_bin)
      variations.push_back(bin_mean > 0 ? std::pow(sum / bin_mean - 1, 2) : 0);
  }
  const double power = band_mean(band, [&](int u, int v) { return std::pow(sigmas(u, v), 2); });
  const double chance = (std::numbers::pi / 2 - 1) * power / (mean * mean * kBandSizes[band]);
  return std::sqrt(std::max(mean_of(variations) - chance, 0.0));
}

double log_level(const std::array<BandSums, kBands>& sums, int bin, size_t patches) {
  std::array<double, kBins> means{};
  double overall = 0;
  for (int i = 0; i < kBins * 3; i++) {
    const Vector& own = sums[1 + i / kBins][i % kBins];
    means[i % kBins] += mean_of(own);
    if (!own.empty()) overall += sum_of(own) / static_cast<double>(patches);
  }
  if (overall == 0) return 0;
  double sum = 0;
  double weights = 0;
  for (int i = 0; i < kBins; i++) {
    if (means[i] <= 0.15 * overall) continue;
    const double weight = std::sqrt(sums[0][i].size()) * std::pow(0.15, std::abs(bin - i));
    sum += weight * means[i];
    weights += weight;
  }
  return std::log(sum / weights / overall);
}

double skewness(const Matrix& block) {
  const double mean = block.mean(0, 0, kBlock);
  const auto moment = [&](int power) {
    return Matrix(kBlock, kBlock, [&](int x, int y) { return std::pow(block(x, y) - mean, power); })
        .mean(0, 0, kBlock);
  };
  return moment(3) / std::pow(moment(2) + 1e-6, 1.5);
}

void add_gradients(const std::vector<Sample>& samples, Statistics& statistics) {
  Vector means;
  Vector winsorised;
  Vector root_mean_squares;
  Vector on_grid;
  for (const auto& [block, corner, patch] : samples) {
    Vector gradients;
    for (int i = 0; i < 7 * kBlock; i++) {
      const int line = 1 + i / kBlock;
      const int along = i % kBlock;
      const double across = std::abs(block(line, along) - block(line - 1, along));
      const double down = std::abs(block(along, line) - block(along, line - 1));
      append(gradients, {across, down});
      if ((corner.x + line) % 8 == 0) on_grid.push_back(across);
      if ((corner.y + line) % 8 == 0) on_grid.push_back(down);
    }
    means.push_back(mean_of(gradients));
    Vector limited;
    Vector squares;
    for (const double gradient : gradients) {
      limited.push_back(std::min(gradient, means.back()));
      squares.push_back(gradient * gradient);
    }
    winsorised.push_back(mean_of(limited));
    root_mean_squares.push_back(std::sqrt(mean_of(squares)));
  }
  if (sum_of(root_mean_squares) == 0) return;
  statistics.mean_gradient = sum_of(means) / sum_of(root_mean_squares);
  statistics.winsorised_gradient = sum_of(winsorised) / sum_of(root_mean_squares);
  statistics.blockiness = std::log((mean_of(on_grid) + 1.0 / 4096) / (mean_of(means) + 1.0 / 4096));
}

}  // namespace

double band_mean(int band, const std::function<double(int u, int v)>& value) {
  constexpr std::array kStarts = {1, 3, 5, 8, 15};
  double sum = 0;
  for (int i = 0; i < kBlock * kBlock; i++) {
    const int diagonal = i % kBlock + i / kBlock;
    if (diagonal >= kStarts[band] && diagonal < kStarts[band + 1])
      sum += value(i % kBlock, i / kBlock);
  }
  return sum / kBandSizes[band];
}

Statistics statistics_of(const std::vector<Sample>& samples, bool is_difference) {
  static const Matrix basis = dct();
  Matrix sigmas(kBlock, kBlock);
  Vector skewnesses;
  std::array<BandSums, kBands> sums;
  for (const Sample& sample : samples) {
    skewnesses.push_back(skewness(sample.block));
    const Matrix spectrum = basis * sample.block * basis.transposed();
    const auto magnitude = [&](int u, int v) {
      return std::abs(spectrum(u, v)) * sample.patch.clipping_gain;
    };
    for (int i = 0; i < kBlock * kBlock; i++) {
      sigmas(i % kBlock, i / kBlock) += magnitude(i % kBlock, i / kBlock) *
                                        std::sqrt(std::numbers::pi / 2) /
                                        static_cast<double>(samples.size());
    }
    for (int band = 0; band < kBands; band++)
      sums[band][sample.patch.bin].push_back(kBandSizes[band] * band_mean(band, magnitude));
  }
  const auto symmetric = [&](int u, int v) {
    return is_difference ? (sigmas(u, v) + sigmas(v, u)) / 2 : std::min(sigmas(u, v), sigmas(v, u));
  };

  Statistics statistics;
  statistics.spectrum = {kBlock, kBlock,
                         [&](int u, int v) { return floored_log(symmetric(u, v)); }};
  double differences = 0;
  double total = 0;
  for (int band = 0; band < kBands; band++) {
    statistics.bands.push_back(floored_log(band_mean(band, symmetric)));
    statistics.dispersions.push_back(dispersion(sums[band], sigmas, band));
    total += kBandSizes[band] * band_mean(band, sigmas);
    differences += kBandSizes[band] * band_mean(band, [&](int u, int v) {
                     return std::abs(sigmas(u, v) - sigmas(v, u));
                   });
  }
  statistics.anisotropy = total > 0 ? differences / total : 0;
  for (int bin = 0; bin < kBins; bin++)
    statistics.level_function.push_back(log_level(sums, bin, samples.size()));
  add_gradients(samples, statistics);
  statistics.skewness = mean_of(skewnesses);
  return statistics;
}

}  // namespace cudafilters::reference
