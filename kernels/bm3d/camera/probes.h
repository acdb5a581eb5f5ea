// Chooses the blocks in which to measure the noise.
//
// Probes are luma blocks on a grid. One is chosen for the calm of the eight round it, since
// choosing by its own would favour weak noise. Each bin of brightness has its own threshold.
#pragma once

#include "kernels/bm3d/camera/work.h"

namespace cudafilters::bm3d::camera {

// Ranks are logarithms of a block's energy.
constexpr int kRanks = 256;
constexpr int kRanksPerOctave = 8;
constexpr float kLowestOctave = -10;

HOST_DEVICE inline int rank_of(float energy) {
  const float octaves = log2f(greater(energy, 1e-6F)) - kLowestOctave;
  return clamped(static_cast<int>(octaves * kRanksPerOctave), 0, kRanks - 1);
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
  unsigned chosen;
};

struct ProbeGrid {
  static constexpr int kAbout = 16384;

  int spacing = 0;  // odd, to avoid the block grids of codecs
  Table<Probe> probes;
  Ranking* ranking = nullptr;

  [[nodiscard]] HOST_DEVICE bool is_chosen(int x, int y) const {
    constexpr unsigned kMostChosen = 2048;
    // A lone detail may sit in calm surroundings.
    constexpr int kOwnMargin = 3 * kRanksPerOctave / 2;
    const Probe probe = probes.at(x, y);
    if (probe.bin == Probe::kUnusable) return false;
    const int highest = ranking->highest[probe.bin];
    return probe.rank <= highest && rank_of(probe.energy) <= highest + kOwnMargin &&
           (x + 3 * y) % (ranking->chosen / kMostChosen + 1) == 0;
  }
};

struct TakeProbe : ProbeGrid {
  // A bar or a burnt-out highlight keeps up to this much energy from a codec.
  static constexpr float kBarEnergy = kBlockSize / 2.0F;
  static constexpr float kBlack = 20;
  static constexpr float kWhite = 232;
  // Normal noise of which a share is clipped loses about this times as much of its deviation.
  static constexpr float kLossPerClipped = 0.83F;

  HOST_DEVICE void operator()(const Work& work, int x, int y, int /*index*/) const {
    const float corner = load_sample(work.in, 0, x * spacing, y * spacing);
    float sum = 0;
    float squares = 0;
    int clipped = 0;
    const int components = work.in.colour == Colour::kRgb ? 3 : 1;
    for (int row = 0; row < kBlock; row++) {
      UNROLL
      for (int i = 0; i < kBlock; i++) {
        const float sample = load_sample(work.in, 0, x * spacing + i, y * spacing + row);
        sum += sample - corner;
        squares += squared(sample - corner);
        for (int component = 0; component < components; component++) {
          const int level = load_level(
              &work.in.planes[component].at(x * spacing + i, y * spacing + row), work.in.sample);
          clipped += level == 0 || level == work.in.sample.highest() ? 1 : 0;
        }
      }
    }
    const float clipped_share =
        static_cast<float>(clipped) / static_cast<float>(components * kBlockSize);
    const float gain = 1 / (1 - kLossPerClipped * clipped_share);
    const float energy = (squares - sum * sum / kBlockSize) * gain * gain;
    const float brightness = work.brightness_of(corner + sum / kBlockSize);
    const bool is_bar = (brightness < kBlack || brightness > kWhite) && energy < kBarEnergy;
    const bool is_usable = squares > 0 && !is_bar && clipped_share <= 0.5F;
    const int bin =
        clamped(static_cast<int>(brightness) * kBrightnessBins / 256, 0, kBrightnessBins - 1);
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
    for (int i = 0; i < 9; i++) {
      const int across = x + (i % 3 - 1) * gap;
      const int down = y + (i / 3 - 1) * gap;
      if (i == 4 || !probes.holds(across, down)) continue;
      // This probe may then straddle a bar's edge.
      if (probes.at(across, down).bin == Probe::kUnusable) return;
      energy += probes.at(across, down).energy;
      count++;
    }
    if (count == 0) return;
    const int rank = probes.at(x, y).rank = rank_of(energy / static_cast<float>(count));
    add_atomically(ranking->counts[bin][rank], 1U);
    add_atomically(ranking->counts[kBrightnessBins][rank], 1U);
  }
};

// For each bin of brightness.
struct ChooseRank : ProbeGrid {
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
    unsigned count = 0;
    for (int rank = 0; rank <= last; rank++) count += counts[rank];
    return static_cast<int>(count);
  }
  HOST_DEVICE static int rank_holding(const unsigned* counts, unsigned count) {
    int rank = 0;
    for (unsigned below = counts[0]; below < count; below += counts[rank]) rank++;
    return rank;
  }

  HOST_DEVICE void operator()(const Work& work, int bin, int /*y*/, int /*index*/) const {
    const unsigned* all = ranking->counts[kBrightnessBins];
    const unsigned* own = ranking->counts[bin];
    const int ranked = count_to(all, kRanks - 1);
    const int in_bin = count_to(own, kRanks - 1);
    ranking->highest[bin] = -1;
    if (kProbesPerRanked * ranked <= probes.width * probes.height) return;
    if (in_bin < lesser(kFewestInBin, ceil_div(ranked, kFewestInBin))) return;

    const float patchiness = work.has_measured_past ? work.channels[0].noise->patchiness : 0;
    const float part = mix(kUsualPart, kPatchyPart, patchiness);
    const int wanted = greater(static_cast<int>(part * static_cast<float>(ranked)),
                               lesser(kEnough, ceil_div(ranked, 2)));
    const int margin = static_cast<int>((kMostOctavesOver + patchiness) * kRanksPerOctave);
    const int highest = lesser(rank_holding(own, (int64_t{wanted} * in_bin + ranked - 1) / ranked),
                               rank_holding(all, wanted) + margin);
    ranking->highest[bin] = highest;
    add_atomically<unsigned>(ranking->chosen, count_to(own, highest));
  }
};

}  // namespace cudafilters::bm3d::camera
