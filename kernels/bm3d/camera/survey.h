// Sums the magnitudes of the chosen blocks' frequencies: in the frame, and in its difference from
// the last. A coarse block is 8x8 tiles' means, and shows blotches that a fine one cannot hold.
#pragma once

#include "kernels/bm3d/camera/dct.h"
#include "kernels/bm3d/camera/probes.h"
#include "kernels/bm3d/camera/warp.h"

namespace cudafilters::bm3d::camera {

// Groups of frequencies, by the sum of those across and down. A block's mean is in none.
enum BandName { kLow, kMiddle, kHigh, kBands };

HOST_DEVICE constexpr BandName band_of(int frequency) {
  const int sum = frequency % kBlock + frequency / kBlock;
  return sum == 0 ? kBands : sum < 4 ? kLow : sum < 8 ? kMiddle : kHigh;
}

HOST_DEVICE constexpr int band_size(BandName name) {
  return name == kLow ? 9 : name == kMiddle ? 26 : 28;
}

template <typename Value>
HOST_DEVICE float band_mean(BandName name, Value value) {
  float sum = 0;
  for (int i = 1; i < kBlockSize; i++) sum += band_of(i) == name ? value(i) : 0;
  return sum / static_cast<float>(band_size(name));
}

using Sum = unsigned long long;
constexpr float kSumsPerLevel = 4096;
enum Source { kInFrame, kInDifference, kSources };
enum Scale { kFine, kCoarse, kScales };

struct BinSums {
  Sum blocks;
  Sum bands[kSources][kBands];
  Sum squared_bands[kSources][kBands];
};

struct ScaleSums {
  Sum repeats;  // blocks with a tile that is just as it was
  Sum spectrum[kSources][kBlockSize];
  BinSums bins[kBrightnessBins];
};

// Zero between frames.
struct Tally {
  Ranking ranking;
  ScaleSums sums[kMaxChannels][kScales];
};

// For each probe, in each channel at each scale.
struct SampleProbe : ProbeGrid {
  Tally* tally;

  HOST_DEVICE static Sum fixed(float level) {
    return static_cast<int64_t>(rintf(level * kSumsPerLevel));
  }

  HOST_DEVICE static void add(const Block& block, float gain, Source source, int bin,
                              ScaleSums& sums) {
    const Block spectrum = dct(block);
    // A difference holds the noise of two frames.
    const float scale = source == kInFrame ? gain : gain * kInvSqrt2;
    float bands[kBands] = {};
    UNROLL
    for (int i = 1; i < kBlockSize; i++) {
      const float magnitude = fabsf(spectrum.rows[i / kBlock][i % kBlock]) * scale;
      add_atomically(sums.spectrum[source][i], fixed(magnitude));
      bands[band_of(i)] += magnitude;
    }
    UNROLL
    for (int name = 0; name < kBands; name++) {
      add_atomically(sums.bins[bin].bands[source][name], fixed(bands[name]));
      add_atomically(sums.bins[bin].squared_bands[source][name], fixed(squared(bands[name])));
    }
  }

  HOST_DEVICE void operator()(const Work& work, int x, int y, int z) const {
    const int index = z / kScales;
    const bool is_fine = z % kScales == kFine;
    const Channel& channel = work.channels[index];
    const Plane& plane = work.in.planes[index];
    const int width = is_fine ? plane.width : plane.width / kTile;
    const int height = is_fine ? plane.height : plane.height / kTile;
    if (channel.given_sigma >= 0 || width < kBlock || height < kBlock || !is_chosen(x, y)) return;

    static_assert(kTile == 1 << 2);
    const Shifts shifts{channel.shifts.x + (is_fine ? 0 : 2), channel.shifts.y + (is_fine ? 0 : 2)};
    const int centre_x = x * spacing + kBlock / 2;
    const int centre_y = y * spacing + kBlock / 2;
    const int left = clamped((centre_x >> shifts.x) - kBlock / 2, 0, width - kBlock);
    const int top = clamped((centre_y >> shifts.y) - kBlock / 2, 0, height - kBlock);
    Block block;
    for (int i = 0; i < kBlockSize; i++) {
      const int across = left + i % kBlock;
      const int down = top + i / kBlock;
      block.rows[i / kBlock][i % kBlock] =
          is_fine ? load_sample(work.in, index, across, down) : channel.tile_means.at(across, down);
    }
    ScaleSums& sums = tally->sums[index][z % kScales];
    const int bin = probes.at(x, y).bin;
    const float gain = noise_channel(work.in, index) == 0 ? probes.at(x, y).gain : 1;
    add_atomically(sums.bins[bin].blocks, Sum{1});
    add(block, gain, kInFrame, bin, sums);
    if (!work.has_measured_past) return;

    const int tile_x = is_fine ? left / kTile : left;
    const int tile_y = is_fine ? top / kTile : top;
    if (channel.tile_means.at(tile_x, tile_y) == channel.last_tile_means.at(tile_x, tile_y))
      add_atomically(sums.repeats, Sum{1});
    const Motion motion = work.motion.nearest((centre_x + kMotionStep / 2) / kMotionStep,
                                              (centre_y + kMotionStep / 2) / kMotionStep);
    // The input is still the last frame's.
    const Table<float>& last = is_fine ? channel.input : channel.last_tile_means;
    for (int part = 0; part < 4; part++) {
      const int across = part % 2 * kTile;
      const int down = part / 2 * kTile;
      const Tile before = moved_tile(last, shifts, left + across, top + down, motion);
      for (int i = 0; i < kTile * kTile; i++)
        block.rows[down + i / kTile][across + i % kTile] -= before.rows[i / kTile][i % kTile];
    }
    add(block, gain, kInDifference, bin, sums);
  }
};

struct ClearTally {
  static constexpr int kWords = sizeof(Tally) / sizeof(unsigned);

  Tally* tally;

  HOST_DEVICE void operator()(const Work& /*work*/, int word, int /*y*/, int /*index*/) const {
    memset(reinterpret_cast<unsigned*>(tally) + word, 0, sizeof(unsigned));
  }
};

}  // namespace cudafilters::bm3d::camera
