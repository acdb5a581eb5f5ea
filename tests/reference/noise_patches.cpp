#include "tests/reference/noise_patches.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

namespace cudafilters::reference {
namespace {

constexpr std::array kBandSizes = {9, 26, 28};

bool is_in(Band band, int u, int v) {
  constexpr std::array kStarts = {1, 4, 8, 15};
  return u + v >= kStarts[band] && u + v < kStarts[band + 1];
}

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// Energies are compared in steps of an eighth of an octave.
int step_of(double energy) {
  return std::clamp(static_cast<int>(8 * (std::log2(std::max(energy, 1e-6)) + 10)), 0, 255);
}

struct Candidate : Patch {
  double energy;
  bool is_usable;
  std::optional<int> surroundings;  // the step of the energy round it
};

Candidate measure(const Image& in, const Matrix& luma, Point corner) {
  const int components = in.colour == Colour::kRgb ? 3 : 1;
  const double mean = luma.mean(corner.x, corner.y, kBlock);
  double energy = 0;
  double clipped = 0;
  for (int i = 0; i < kBlock * kBlock; i++) {
    const Point at{corner.x + i % kBlock, corner.y + i / kBlock};
    energy += std::pow(luma(at.x, at.y) - mean, 2);
    for (int component = 0; component < components; component++) {
      const int level = in.sample.load(&in.planes[component].at(at.x, at.y));
      if (level == 0 || level == in.sample.highest()) clipped += 1.0 / (64 * components);
    }
  }
  const double gain = 1 / (1 - 0.83 * clipped);
  energy *= gain * gain;
  // The offset keeps a mean that is exactly on the edge of a bin from being rounded below it.
  const double brightness = mean / std::sqrt(components) + 1e-9;
  const bool is_bar = (brightness < 20 || brightness > 232) && energy < 32;
  return {{{corner.x + 4, corner.y + 4}, std::min(static_cast<int>(brightness / 32), 7), gain},
          energy,
          energy > 1e-9 && !is_bar && clipped < 0.501,
          std::nullopt};
}

class Grid {
 public:
  explicit Grid(const Image& in) {
    const Plane& plane = in.planes[0];
    const int area = plane.width * plane.height / 16384;
    const int spacing = std::max(5, static_cast<int>(std::sqrt(area)) | 1);
    const Matrix luma = padded_channel(in, 0);
    for (int y = 0; y + kBlock <= plane.height; y += spacing) {
      std::vector<Candidate>& row = rows.emplace_back();
      for (int x = 0; x + kBlock <= plane.width; x += spacing)
        row.push_back(measure(in, luma, {x, y}));
    }
    for_each([&](Candidate& own, Point at) {
      if (own.is_usable) own.surroundings = surroundings(at, (kBlock + spacing - 1) / spacing);
    });
  }

  void for_each(const std::function<void(Candidate&, Point)>& use) {
    for (int y = 0; y < std::ssize(rows); y++) {
      for (int x = 0; x < std::ssize(rows[y]); x++) use(rows[y][x], {x, y});
    }
  }

  std::vector<std::vector<Candidate>> rows;

 private:
  [[nodiscard]] std::optional<int> surroundings(Point at, int gap) const {
    std::vector<double> energies;
    for (int i = 0; i < 9; i++) {
      const int x = at.x + (i % 3 - 1) * gap;
      const int y = at.y + (i / 3 - 1) * gap;
      if (i == 4 || y < 0 || y >= std::ssize(rows) || x < 0 || x >= std::ssize(rows[y])) continue;
      if (!rows[y][x].is_usable) return std::nullopt;
      energies.push_back(rows[y][x].energy);
    }
    if (energies.empty()) return std::nullopt;
    return step_of(sum_of(energies) / static_cast<double>(energies.size()));
  }
};

// Both lists are sorted. Returns the highest step that is flat, or -1.
int threshold(const std::vector<int>& in_bin, const std::vector<int>& all, int patches,
              double patchiness) {
  const auto usable = static_cast<double>(all.size());
  const auto own = static_cast<double>(in_bin.size());
  if (16 * usable <= patches || own < std::min(16.0, std::ceil(usable / 16))) return -1;
  const double wanted = std::max(std::floor((0.1 + 0.4 * patchiness) * usable + 1e-9),
                                 std::min(256.0, std::ceil(usable / 2)));
  return std::min(in_bin[static_cast<size_t>(std::ceil(wanted * own / usable)) - 1],
                  all[static_cast<size_t>(wanted) - 1] + static_cast<int>(8 * (2 + patchiness)));
}

}  // namespace

std::vector<Patch> flat_patches(const Image& in, double patchiness) {
  Grid grid(in);
  int patches = 0;
  std::array<std::vector<int>, kBins + 1> steps;  // the last is of all bins
  grid.for_each([&](const Candidate& own, Point /*at*/) {
    patches++;
    if (!own.surroundings) return;
    for (const int bin : {own.bin, kBins}) steps[bin].push_back(*own.surroundings);
  });
  for (std::vector<int>& list : steps) std::sort(list.begin(), list.end());

  std::array<int, kBins> thresholds{};
  int64_t flat = 0;
  for (int bin = 0; bin < kBins; bin++) {
    thresholds[bin] = threshold(steps[bin], steps[kBins], patches, patchiness);
    flat += std::count_if(steps[bin].begin(), steps[bin].end(),
                          [&](int step) { return step <= thresholds[bin]; });
  }
  std::vector<Patch> selected;
  grid.for_each([&](const Candidate& own, Point at) {
    if (own.surroundings && *own.surroundings <= thresholds[own.bin] &&
        step_of(own.energy) <= thresholds[own.bin] + 12 &&
        (at.x + 3 * at.y) % (flat / 2048 + 1) == 0)
      selected.push_back({own.centre, own.bin, own.clipping_gain});
  });
  return selected;
}

double band_mean(Band band, const std::function<double(int u, int v)>& value) {
  double sum = 0;
  for (int i = 0; i < kBlock * kBlock; i++) {
    if (is_in(band, i % kBlock, i / kBlock)) sum += value(i % kBlock, i / kBlock);
  }
  return sum / kBandSizes[band];
}

void PatchSpectra::add(int bin, const Matrix& frame, const Matrix& difference, bool is_repeat) {
  static const Matrix basis = dct();
  const auto magnitudes = [](const Matrix& block) {
    const Matrix spectrum = basis * block * basis.transposed();
    return Matrix(kBlock, kBlock,
                  [&](int u, int v) { return u + v == 0 ? 0 : std::abs(spectrum(u, v)); });
  };
  patches_.push_back({bin, {magnitudes(frame), magnitudes(difference)}, is_repeat});
  for (const Signal signal : {kFrame, kDifference}) {
    for (int i = 0; i < kBlock * kBlock; i++)
      totals_[signal](i % kBlock, i / kBlock) +=
          patches_.back().magnitudes[signal](i % kBlock, i / kBlock);
  }
}

bool PatchSpectra::is_repeat() const {
  const auto repeats = std::count_if(patches_.begin(), patches_.end(),
                                     [](const Spectra& patch) { return patch.is_repeat; });
  return 100 * repeats > 99 * std::ssize(patches_);
}

double PatchSpectra::sigma(Signal signal, int u, int v) const {
  if (is_empty()) return 0;
  return totals_[signal](u, v) / static_cast<double>(patches_.size()) *
         std::sqrt(std::numbers::pi / 2);
}

double PatchSpectra::band_sigma(Signal signal, Band band) const {
  return band_mean(band, [&](int u, int v) { return sigma(signal, u, v); });
}

double PatchSpectra::frame_sigma(int u, int v) const {
  return std::min(sigma(kFrame, u, v), sigma(kFrame, v, u));
}

double PatchSpectra::difference_sigma(int u, int v) const {
  return (sigma(kDifference, u, v) + sigma(kDifference, v, u)) / 2;
}

std::vector<double> PatchSpectra::band_sums(int bin, Signal signal, Band band) const {
  std::vector<double> sums;
  for (const Spectra& patch : patches_) {
    if (patch.bin != bin) continue;
    sums.push_back(kBandSizes[band] *
                   band_mean(band, [&](int u, int v) { return patch.magnitudes[signal](u, v); }));
  }
  return sums;
}

double PatchSpectra::dispersion(Signal signal, Band band) const {
  const double mean = band_sigma(signal, band);
  if (mean == 0) return 0;
  double variation = 0;
  for (int bin = 0; bin < kBins; bin++) {
    const std::vector<double> sums = band_sums(bin, signal, band);
    if (sum_of(sums) == 0) continue;
    const double bin_mean = sum_of(sums) / static_cast<double>(sums.size());
    for (const double sum : sums)
      variation += std::pow(sum / bin_mean - 1, 2) / static_cast<double>(patches_.size());
  }
  const double power =
      band_mean(band, [&](int u, int v) { return std::pow(sigma(signal, u, v), 2); });
  const double chance = (std::numbers::pi / 2 - 1) * power / (mean * mean * kBandSizes[band]);
  return std::sqrt(std::max(variation - chance, 0.0));
}

double PatchSpectra::anisotropy() const {
  double differences = 0;
  double sum = 0;
  for (int i = 0; i < kBlock * kBlock; i++) {
    const int u = i % kBlock;
    const int v = i / kBlock;
    differences += std::abs(sigma(kFrame, u, v) - sigma(kFrame, v, u));
    sum += frame_sigma(u, v);
  }
  return sum > 0 ? differences / sum : 0;
}

double PatchSpectra::level_function(int bin) const {
  std::array<double, kBins> counts{};
  std::array<double, kBins> sums{};
  double overall = 0;
  for (int i = 0; i < kBins; i++) {
    const std::vector<double> middle = band_sums(i, kFrame, kMiddle);
    counts[i] = static_cast<double>(middle.size());
    sums[i] = sum_of(middle) + sum_of(band_sums(i, kFrame, kHigh));
    if (sums[i] > 0) overall += sums[i] / static_cast<double>(patches_.size());
  }
  if (overall == 0) return 1;
  double sum = 0;
  double weights = 0;
  for (int i = 0; i < kBins; i++) {
    if (sums[i] <= 0.15 * overall * counts[i]) continue;
    const double weight = std::sqrt(counts[i]) * std::pow(0.15, std::abs(bin - i));
    sum += weight * sums[i] / counts[i];
    weights += weight;
  }
  return sum / weights / overall;
}

}  // namespace cudafilters::reference
