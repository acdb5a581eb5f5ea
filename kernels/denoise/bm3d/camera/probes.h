// Chooses the blocks in which to measure the noise.
//
// Probes are luma blocks on a grid. One is chosen for the calm of the eight round it, since
// choosing by its own would favour weak noise. Each bin of brightness has its own threshold.
#pragma once

#include "kernels/denoise/bm3d/camera/work.h"

namespace cudafilters::denoise::camera {

// Ranks are logarithms of a block's energy.
constexpr int kRanks = 256;
constexpr int kRanksPerOctave = 8;
constexpr float kLowestOctave = -10;

HOST_DEVICE inline int rank_of(float energy) {
  const float octaves = log2f(max(energy, 1e-6F)) - kLowestOctave;
  return clamp(static_cast<int>(octaves * kRanksPerOctave), 0, kRanks - 1);
}

struct Probe {
  static constexpr int kUnusable = -1;

  float energy;  // about its mean
  float gain;    // that makes up for what clipping has taken from the noise
  int bin;       // of brightness
  int rank;      // of its surroundings, or kRanks
};

// Zero between frames.
struct Ranking {
  unsigned counts[kBrightnessBins + 1][kRanks];  // the last is of all bins
  int highest[kBrightnessBins];
  unsigned calm, chosen;  // how many probes
};

struct ProbeGrid {
  // Both are aims, which the grid and the choice come near.
  static constexpr int kWantedProbes = 16384;
  static constexpr int kMostChosen = 2048;

  struct Place {
    int x, y;
  };

  int spacing = 0;  // odd, to avoid the block grids of codecs
  Table<Probe> probes;
  Place* chosen = nullptr;  // in any order
  Ranking* ranking = nullptr;
};

struct TakeProbe : ProbeGrid {
  static constexpr int kTeamSize = kBlock;
  // A bar or a burnt-out highlight keeps up to this much energy from a codec.
  static constexpr float kBarEnergy = kBlockSize / 2.0F;
  static constexpr float kBlack = 20;
  static constexpr float kWhite = 232;
  // Normal noise of which a share is clipped loses about this times as much of its deviation.
  static constexpr float kLossPerClipped = 0.83F;

  HOST_DEVICE static int clipped_in_row(const Plane& plane, SampleFormat format, int left, int y) {
    return with_depth(format, [&](SampleFormat sample) {
      int clipped = 0;
      UNROLL
      for (int i = 0; i < kBlock; i++) {
        const int level = load_level(&plane.at(left + i, y), sample);
        clipped += level == 0 || level == sample.highest() ? 1 : 0;
      }
      return clipped;
    });
  }

  HOST_DEVICE void operator()(const Work& work, int x, int y, int /*index*/) const {
    using Rows = Team<kTeamSize>;
    const int left = x * spacing;
    const int top = y * spacing;
    float sum = 0;
    float squares = 0;
    const float corner = with_channel(work.in, 0, 0, [&](auto read) {
      const float first = read(left, top);
      for (int row = Rows::rank(); row < kBlock; row += Rows::kSize) {
        UNROLL
        for (int i = 0; i < kBlock; i++) {
          const float step = read(left + i, top + row) - first;
          sum += step;
          squares += step * step;
        }
      }
      return first;
    });
    const int components = work.in.colour == Colour::kRgb ? 3 : 1;
    int clipped = 0;
    for (int component = 0; component < components; component++) {
      for (int row = Rows::rank(); row < kBlock; row += Rows::kSize)
        clipped += clipped_in_row(work.in.planes[component], work.in.sample, left, top + row);
    }
    sum = Rows::total(sum);
    squares = Rows::total(squares);
    clipped = Rows::total(clipped);
    if (Rows::rank() > 0) return;

    const float clipped_share =
        static_cast<float>(clipped) / static_cast<float>(components * kBlockSize);
    const float gain = 1 / (1 - kLossPerClipped * clipped_share);
    const float energy = (squares - sum * sum / kBlockSize) * gain * gain;
    const float brightness = work.brightness_of(corner + sum / kBlockSize);
    const bool is_bar = (brightness < kBlack || brightness > kWhite) && energy < kBarEnergy;
    const bool is_usable = squares > 0 && !is_bar && clipped_share <= 0.5F;
    const int bin =
        clamp(static_cast<int>(brightness) * kBrightnessBins / 256, 0, kBrightnessBins - 1);
    probes.at(x, y) = {energy, gain, is_usable ? bin : Probe::kUnusable, kRanks};
  }
};

struct RankProbe : ProbeGrid {
  HOST_DEVICE void operator()(const Work& /*work*/, int x, int y, int /*index*/) const {
    const int bin = probes.at(x, y).bin;
    if (bin == Probe::kUnusable) return;
    const int gap = ceil_div(kBlock, spacing);
    float energy = 0;
    int count = 0;
    bool is_by_bar = false;
    UNROLL
    for (int i = 0; i < 9; i++) {
      const int across = x + (i % 3 - 1) * gap;
      const int down = y + (i / 3 - 1) * gap;
      const Probe& other = probes.nearest(across, down);
      const bool counts = i != 4 && probes.holds(across, down);
      is_by_bar |= other.bin == Probe::kUnusable && counts;
      energy += other.energy * (counts ? 1.0F : 0.0F);
      count += counts ? 1 : 0;
    }
    // A probe beside a bar may straddle its edge.
    if (is_by_bar || count == 0) return;
    const int rank = probes.at(x, y).rank = rank_of(energy / static_cast<float>(count));
    add_atomically(ranking->counts[bin][rank], 1U);
    add_atomically(ranking->counts[kBrightnessBins][rank], 1U);
  }
};

// For each bin of brightness.
struct ChooseRank : ProbeGrid {
  static constexpr int kTeamSize = kWholeWarp;
  static constexpr float kUsualPart = 0.1F;
  // The calmest blocks of a patchy frame are those that the codec has emptied.
  static constexpr float kPatchyPart = 0.5F;
  // To measure a frequency to 5%.
  static constexpr int kEnough = 256;
  static constexpr int kFewestInBin = 16;
  // A bin whose calmest blocks have more energy than this over the rest's holds only texture.
  static constexpr float kMostOctavesOver = 2;
  // A picture with fewer of its probes ranked is flat nearly everywhere: a clean drawing.
  static constexpr int kProbesPerRanked = 16;

  HOST_DEVICE static int count_to(const unsigned* counts, int last) {
    return shared_sum(kRanks, [&](int rank) {
      const auto count = static_cast<int>(counts[rank]);
      return rank <= last ? count : 0;
    });
  }
  // The lowest rank up to which there are so many.
  HOST_DEVICE static int rank_holding(const unsigned* counts, int64_t count) {
    int rank = 0;
    for (int step = kRanks / 2; step > 0; step /= 2)
      rank += count_to(counts, rank + step - 1) < count ? step : 0;
    return rank;
  }

  // Or -1 for none.
  [[nodiscard]] HOST_DEVICE int highest_rank(const Work& work, int bin) const {
    const unsigned* all = ranking->counts[kBrightnessBins];
    const unsigned* own = ranking->counts[bin];
    const int ranked = count_to(all, kRanks - 1);
    const int in_bin = count_to(own, kRanks - 1);
    if (kProbesPerRanked * ranked <= probes.width * probes.height) return -1;
    if (in_bin < min(kFewestInBin, ceil_div(ranked, kFewestInBin))) return -1;

    const float patchiness = work.has_measured_past ? work.channels[0].noise->patchiness : 0;
    const float part = mix(kUsualPart, kPatchyPart, patchiness);
    const int wanted =
        max(static_cast<int>(part * static_cast<float>(ranked)), min(kEnough, ceil_div(ranked, 2)));
    const int margin = static_cast<int>((kMostOctavesOver + patchiness) * kRanksPerOctave);
    return min(rank_holding(own, (int64_t{wanted} * in_bin + ranked - 1) / ranked),
               rank_holding(all, wanted) + margin);
  }

  HOST_DEVICE void operator()(const Work& work, int bin, int /*y*/, int /*index*/) const {
    const int highest = highest_rank(work, bin);
    const int calm = count_to(ranking->counts[bin], highest);
    only_once([&] {
      ranking->highest[bin] = highest;
      add_atomically<unsigned>(ranking->calm, calm);
    });
  }
};

// Fills `chosen`, so that the threads that sample them are side by side.
struct ChooseProbe : ProbeGrid {
  // A lone detail may sit in calm surroundings.
  static constexpr int kOwnMargin = 3 * kRanksPerOctave / 2;

  HOST_DEVICE void operator()(const Work& /*work*/, int x, int y, int /*index*/) const {
    const Probe probe = probes.at(x, y);
    if (probe.bin == Probe::kUnusable) return;
    const int highest = ranking->highest[probe.bin];
    if (probe.rank <= highest && rank_of(probe.energy) <= highest + kOwnMargin &&
        (x + 3 * y) % (ranking->calm / kMostChosen + 1) == 0)
      chosen[add_atomically(ranking->chosen, 1U)] = {x, y};
  }
};

}  // namespace cudafilters::denoise::camera
