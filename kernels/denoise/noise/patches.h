// Selects the patches in which the noise is measured: the flat ones, and typical ones to compare
// them with. Noise is as strong in both, and texture is not.
//
// Patches are blocks of luma on a grid. They are ranked by the energy of the eight round them.
// Going by a patch's own energy would favour those whose noise happens to be weak. Each bin of
// brightness is ranked apart, so that the noise is measured at every brightness.
#pragma once

#include "kernels/core/atomic.h"
#include "kernels/denoise/convert/samples.h"
#include "kernels/denoise/noise/model.h"

namespace cudafilters::denoise::noise {

// Energies are counted in a histogram with logarithmic buckets.
constexpr int kBuckets = 256;
constexpr int kBucketsPerOctave = 8;
constexpr float kLowestOctave = -10;

HOST_DEVICE inline int bucket_of(float energy) {
  const float octaves = log2f(max(energy, 1e-6F)) - kLowestOctave;
  return clamp(static_cast<int>(octaves * kBucketsPerOctave), 0, kBuckets - 1);
}

// The sets of patches. A coarse block is the means of the 8x8 tiles round a flat patch, and shows
// blotches that are too large for a fine one.
enum Set { kFlat, kTypical, kCoarse };
constexpr int kSets = 3;
constexpr int kSelections = kCoarse;

struct Patch {
  // A black bar, a constant or a clipped area.
  static constexpr int kUnusable = -1;
  // A plane, but for rounding. It is a drawn gradient or a clean sky, or a codec has emptied it.
  static constexpr int kNoiseFree = -2;

  float energy;         // the sum of the squared differences from its mean
  float clipping_gain;  // makes up for what clipping has taken from the noise
  int bin;              // of brightness, or one of the two above
  int bucket;           // of the energy round it, or kBuckets if that is unknown
};

struct Position {
  int x, y;
};

struct BucketRange {
  int lowest, highest;
};

// It starts each frame as zeros.
struct Selection {
  unsigned histograms[kBrightnessBins + 1][kBuckets];  // the last is of all bins together
  unsigned noise_free_count;
  BucketRange ranges[kSelections][kBrightnessBins];
  unsigned counts_in_range[kSelections];
  unsigned selected_counts[kSelections];
};

// Runs for each patch. Its team shares out the rows.
struct MeasurePatches {
  static constexpr int kTeamSize = kBlock;

  Image in;
  int spacing;
  // Output.
  Table<Patch> patches;

  // The lanes add up to their number.
  HOST_DEVICE static F32x4 clipped_in_row(const Plane& plane, SampleFormat format, int left,
                                          int y) {
    return convert::with_depth(format, [&](SampleFormat sample) {
      const auto clipped = [&](int x) {
        const F32x4 levels = convert::load_levels(plane, sample, x, y);
        return equal_lanes(levels, 0) + equal_lanes(levels, static_cast<float>(sample.highest()));
      };
      return clipped(left) + clipped(left + kTile);
    });
  }

  HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    using Rows = Team<kTeamSize>;
    constexpr float kCentre = (kBlock - 1) / 2.0F;
    // The sum of the squared distances from the centre, along one axis.
    constexpr float kRampEnergy = kBlockSize * (kBlockSize - 1) / 12.0F;
    const int left = x * spacing;
    const int top = y * spacing;
    // The sums are of differences from the first sample, which keeps faint noise from cancelling.
    F32x8 sums{};
    F32x8 lane_squares{};
    F32x8 slopes_down{};
    const float corner = convert::with_channel<F32x4>(in, 0, 0, [&](auto read) {
      const float first = read(left, top)[0];
      for (int row = Rows::rank(); row < kBlock; row += Rows::kSize) {
        const F32x8 differences =
            joined(read(left, top + row), read(left + kTile, top + row)) - first;
        sums = sums + differences;
        lane_squares = lane_squares + differences * differences;
        slopes_down = slopes_down + differences * (static_cast<float>(row) - kCentre);
      }
      return first;
    });
    const int components = in.colour == Colour::kRgb ? 3 : 1;
    F32x4 lanes_clipped{};
    for (int component = 0; component < components; component++) {
      for (int row = Rows::rank(); row < kBlock; row += Rows::kSize)
        lanes_clipped =
            lanes_clipped + clipped_in_row(in.planes[component], in.sample, left, top + row);
    }
    const auto total = [](const auto& lanes) { return Rows::sum(sum_lanes(lanes)); };
    const float sum = total(sums);
    const float squares = total(lane_squares);
    const float slope_across = total(sums * (F32x8{0, 1, 2, 3, 4, 5, 6, 7} - kCentre));
    const float slope_down = total(slopes_down);
    const float clipped = total(lanes_clipped);
    if (Rows::rank() > 0) return;

    const float clipped_share = clipped / static_cast<float>(components * kBlockSize);
    const float gain = 1 / (1 - tuning::kSigmaLossPerClipped * clipped_share);
    const float energy = (squares - sum * sum / kBlockSize) * gain * gain;
    const float brightness = brightness_of(corner + sum / kBlockSize, in.colour);
    const bool is_bar = (brightness < tuning::kBarBlack || brightness > tuning::kBarWhite) &&
                        energy < tuning::kMaxBarVariance * kBlockSize;
    const bool is_usable = squares > 0 && !is_bar && clipped_share <= tuning::kMaxClippedShare;
    const float off_plane = energy - (squared(slope_across) + squared(slope_down)) / kRampEnergy;
    const float rounding = squared(tuning::kMaxRoundingSteps / convert::steps_per_level(in.sample));
    const int bin =
        off_plane < rounding * static_cast<float>(components * kBlockSize)
            ? Patch::kNoiseFree
            : clamp(static_cast<int>(brightness) * kBrightnessBins / 256, 0, kBrightnessBins - 1);
    patches.at(x, y) = {energy, gain, is_usable ? bin : Patch::kUnusable, kBuckets};
  }
};

// Runs for each patch. It sets the patch's bucket, and counts it in the histograms.
struct CountEnergies {
  int spacing;
  // Outputs.
  Table<Patch> patches;
  Selection* selection;

  HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const int bin = patches.at(x, y).bin;
    if (bin == Patch::kNoiseFree) atomic_add(selection->noise_free_count, 1U);
    if (bin < 0) return;
    // The neighbours are the nearest patches that do not overlap this one.
    const int gap = ceil_div(kBlock, spacing);
    float energy = 0;
    int count = 0;
    bool is_beside_unusable = false;
    UNROLL
    for (int i = 0; i < 9; i++) {
      const int across = x + (i % 3 - 1) * gap;
      const int down = y + (i / 3 - 1) * gap;
      const Patch& other = patches.nearest(across, down);
      const bool is_neighbour = i != 4 && patches.contains(across, down);
      is_beside_unusable |= other.bin == Patch::kUnusable && is_neighbour;
      const bool counts = is_neighbour && other.bin >= 0;
      energy += other.energy * (counts ? 1.0F : 0.0F);
      count += counts ? 1 : 0;
    }
    // A patch beside a black bar may straddle its edge.
    if (is_beside_unusable || count == 0) return;
    const int bucket = patches.at(x, y).bucket = bucket_of(energy / static_cast<float>(count));
    atomic_add(selection->histograms[bin][bucket], 1U);
    atomic_add(selection->histograms[kBrightnessBins][bucket], 1U);
  }
};

// Runs for each bin of brightness in each selection, and sets its range from the histograms.
struct ChooseThresholds {
  static constexpr int kTeamSize = kWarpSize;

  int patch_count;
  // Output.
  Selection* selection;

  HOST_DEVICE static int count_up_to(const unsigned* histogram, int last_bucket) {
    return team_sum(kBuckets, [&](int bucket) {
      const auto count = static_cast<int>(histogram[bucket]);
      return bucket <= last_bucket ? count : 0;
    });
  }
  // The lowest bucket up to which there are `count` patches.
  HOST_DEVICE static int quantile(const unsigned* histogram, int64_t count) {
    int bucket = 0;
    for (int step = kBuckets / 2; step > 0; step /= 2)
      bucket += count_up_to(histogram, bucket + step - 1) < count ? step : 0;
    return bucket;
  }

  [[nodiscard]] HOST_DEVICE BucketRange range(int bin, int set) const {
    constexpr BucketRange kNone{0, -1};
    const unsigned* all = selection->histograms[kBrightnessBins];
    const unsigned* own = selection->histograms[bin];
    const int usable = count_up_to(all, kBuckets - 1);
    const int in_bin = count_up_to(own, kBuckets - 1);
    if (tuning::kPatchesPerUsable * usable <= patch_count) return kNone;
    if (in_bin < min(tuning::kMinPatchesInBin, ceil_div(usable, tuning::kRareBinRatio)))
      return kNone;
    if (set == kTypical) {
      return {quantile(own, ceil_div(in_bin * tuning::kTypicalFromPercent, 100)),
              quantile(own, ceil_div(in_bin * tuning::kTypicalToPercent, 100))};
    }

    const int wanted =
        max(usable * tuning::kFlatPercent / 100, min(tuning::kMinFlatPatches, ceil_div(usable, 2)));
    constexpr auto kMargin = static_cast<int>(tuning::kMaxBinExcessOctaves * kBucketsPerOctave);
    return {0, min(quantile(own, (int64_t{wanted} * in_bin + usable - 1) / usable),
                   quantile(all, wanted) + kMargin)};
  }

  HOST_DEVICE void operator()(int bin, int set, int /*z*/) const {
    const BucketRange chosen = range(bin, set);
    const int count = count_up_to(selection->histograms[bin], chosen.highest) -
                      count_up_to(selection->histograms[bin], chosen.lowest - 1);
    team_once([&] {
      selection->ranges[set][bin] = chosen;
      atomic_add<unsigned>(selection->counts_in_range[set], count);
    });
  }
};

// Runs for each patch, and lists those of each selection in any order. Where there are too many, it
// takes an even lattice of them.
struct SelectPatches {
  Table<Patch> patches;
  // Outputs.
  Selection* selection;
  Table<Position> selected;

  HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    constexpr auto kOwnMargin = static_cast<int>(tuning::kMaxOwnExcessOctaves * kBucketsPerOctave);
    const Patch patch = patches.at(x, y);
    if (patch.bin < 0) return;
    for (int set = 0; set < kSelections; set++) {
      const BucketRange range = selection->ranges[set][patch.bin];
      if (patch.bucket >= range.lowest && patch.bucket <= range.highest &&
          bucket_of(patch.energy) <= range.highest + kOwnMargin &&
          (x + 3 * y) % (selection->counts_in_range[set] / tuning::kMaxSelectedPatches + 1) == 0)
        selected.at(static_cast<int>(atomic_add(selection->selected_counts[set], 1U)), set) = {x,
                                                                                               y};
    }
  }
};

}  // namespace cudafilters::denoise::noise
