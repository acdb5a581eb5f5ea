#include "tests/reference/noise_patches.h"

#include <cmath>
#include <numeric>
#include <optional>

namespace cudafilters::reference {
namespace {

// Energies are compared in steps of an eighth of an octave.
int step_of(double energy) {
  return std::clamp(static_cast<int>(8 * (std::log2(std::max(energy, 1e-6)) + 10)), 0, 255);
}

struct Candidate : Patch {
  double energy;
  bool is_usable, is_noise_free;
  std::optional<int> surroundings;  // the step of the energy round it
};

Candidate measure(const Image& in, const Matrix& luma, Point corner) {
  const int components = in.colour == Colour::kRgb ? 3 : 1;
  const double mean = luma.mean(corner.x, corner.y, kBlock);
  double energy = 0;
  double clipped = 0;
  std::array<double, 2> slopes{};
  for (int i = 0; i < kBlock * kBlock; i++) {
    const Point at{corner.x + i % kBlock, corner.y + i / kBlock};
    energy += std::pow(luma(at.x, at.y) - mean, 2);
    slopes[0] += luma(at.x, at.y) * (at.x - corner.x - 3.5);
    slopes[1] += luma(at.x, at.y) * (at.y - corner.y - 3.5);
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
  const double off_plane = energy - (slopes[0] * slopes[0] + slopes[1] * slopes[1]) / 336;
  const double rounding = std::ldexp(0.35, 8 - in.sample.bits);
  return {{{corner.x + 4, corner.y + 4}, std::min(static_cast<int>(brightness / 32), 7), gain},
          energy,
          energy > 1e-9 && !is_bar && clipped < 0.501,
          off_plane < 64 * components * rounding * rounding,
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
      if (own.is_usable && !own.is_noise_free)
        own.surroundings = surroundings(at, (kBlock + spacing - 1) / spacing);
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
      if (!rows[y][x].is_noise_free) energies.push_back(rows[y][x].energy);
    }
    if (energies.empty()) return std::nullopt;
    return step_of(std::accumulate(energies.begin(), energies.end(), 0.0) /
                   static_cast<double>(energies.size()));
  }
};

struct StepRange {
  int lowest = 0;
  int highest = -1;

  [[nodiscard]] bool contains(int step) const { return step >= lowest && step <= highest; }
};

// Both lists are sorted.
StepRange range_of(const std::vector<int>& in_bin, const std::vector<int>& all, int patches,
                   bool is_flat) {
  const auto usable = static_cast<double>(all.size());
  const auto own = static_cast<double>(in_bin.size());
  const auto ranked = [](const std::vector<int>& steps, double rank) {
    return steps[static_cast<size_t>(std::ceil(rank)) - 1];
  };
  if (16 * usable <= patches || own < std::min(16.0, std::ceil(usable / 16))) return {};
  if (!is_flat) return {ranked(in_bin, own * 35 / 100), ranked(in_bin, own * 60 / 100)};
  const double wanted = std::max(std::floor(usable / 10), std::min(256.0, std::ceil(usable / 2)));
  return {0, std::min(ranked(in_bin, wanted * own / usable), ranked(all, wanted) + 16)};
}

}  // namespace

Patches select_patches(const Image& in) {
  Grid grid(in);
  int patches = 0;
  double noise_free = 0;
  std::array<std::vector<int>, kBins + 1> steps;  // the last is of all bins
  grid.for_each([&](const Candidate& own, Point /*at*/) {
    patches++;
    noise_free += own.is_usable && own.is_noise_free ? 1 : 0;
    if (!own.surroundings) return;
    for (const int bin : {own.bin, kBins}) steps[bin].push_back(*own.surroundings);
  });
  for (std::vector<int>& list : steps) std::sort(list.begin(), list.end());

  const auto select = [&](bool is_flat) {
    std::array<StepRange, kBins> ranges;
    int64_t count = 0;
    for (int bin = 0; bin < kBins; bin++) {
      ranges[bin] = range_of(steps[bin], steps[kBins], patches, is_flat);
      count += std::count_if(steps[bin].begin(), steps[bin].end(),
                             [&](int step) { return ranges[bin].contains(step); });
    }
    std::vector<Patch> selected;
    grid.for_each([&](const Candidate& own, Point at) {
      if (own.surroundings && ranges[own.bin].contains(*own.surroundings) &&
          step_of(own.energy) <= ranges[own.bin].highest + 12 &&
          (at.x + 3 * at.y) % (count / 1024 + 1) == 0)
        selected.push_back({own.centre, own.bin, own.clipping_gain});
    });
    return selected;
  };
  return {select(true), select(false), noise_free / std::max(patches, 1)};
}

}  // namespace cudafilters::reference
