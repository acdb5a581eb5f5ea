// Sums the magnitudes of the chosen blocks' frequencies: in the frame, and in its difference from
// the last. A coarse block is 8x8 tiles' means, and shows blotches that a fine one cannot hold.
//
// A thread takes one chosen block, in one channel, scale and source, and adds to integer sums.
#pragma once

#include "kernels/denoise/bm3d/camera/dct.h"
#include "kernels/denoise/bm3d/camera/probes.h"
#include "kernels/denoise/bm3d/camera/warp.h"

namespace cudafilters::denoise::camera {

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
  const float sum =
      shared_sum(kBlockSize, [&](int i) { return band_of(i) == name ? value(i) : 0; });
  return sum / static_cast<float>(band_size(name));
}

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

// For each chosen probe, in each channel at each scale, from each source.
struct SampleProbe : ProbeGrid {
  static constexpr int kPerRow = 256;
  // Twice the range of a block's mean, with room for the grey axis and for a probe's gain.
  static_assert(2 * 256 * kBlock * 4 * static_cast<int>(kSumsPerLevel) <
                1 << Contributors::kSmallBits);

  Tally* tally;

  HOST_DEVICE static Sum fixed(float level) {
    return static_cast<int64_t>(rintf(level * kSumsPerLevel));
  }

  HOST_DEVICE static void add(const Block& block, float scale, Source source, int bin,
                              ScaleSums& sums) {
    const Block spectrum = dct(block);
    const Contributors all(0);
    float bands[kBands] = {};
    UNROLL
    for (int i = 1; i < kBlockSize; i++) {
      const float magnitude = fabsf(spectrum.rows[i / kBlock][i % kBlock]) * scale;
      all.add_small(sums.spectrum[source][i], static_cast<int>(rintf(magnitude * kSumsPerLevel)));
      bands[band_of(i)] += magnitude;
    }
    const Contributors in_bin(bin);
    if (source == kInFrame) in_bin.add_small(sums.bins[bin].blocks, 1);
    UNROLL
    for (int name = 0; name < kBands; name++) {
      in_bin.add(sums.bins[bin].bands[source][name], fixed(bands[name]));
      in_bin.add(sums.bins[bin].squared_bands[source][name], fixed(squared(bands[name])));
    }
  }

  template <typename Read>
  HOST_DEVICE static Block block_at(Place corner, Read read) {
    Block block;
    UNROLL
    for (int i = 0; i < kBlockSize; i++)
      block.rows[i / kBlock][i % kBlock] = read(corner.x + i % kBlock, corner.y + i / kBlock);
    return block;
  }

  HOST_DEVICE static void subtract_moved(const Table<float>& last, Shifts shifts, Place corner,
                                         Motion motion, Block& block) {
    Tile parts[4];
    for (int i = 0; i < 4; i++) {
      parts[i] =
          moved_tile(last, shifts, corner.x + i % 2 * kTile, corner.y + i / 2 * kTile, motion);
    }
    UNROLL
    for (int i = 0; i < kBlockSize; i++) {
      const int x = i % kBlock;
      const int y = i / kBlock;
      block.rows[y][x] -= parts[y / kTile * 2 + x / kTile].rows[y % kTile][x % kTile];
    }
  }

  HOST_DEVICE void sample(const Work& work, Place place, int index, Scale scale,
                          Source source) const {
    const bool is_fine = scale == kFine;
    const Channel& channel = work.channels[index];
    const Plane& plane = work.in.planes[index];
    const int width = is_fine ? plane.width : plane.width / kTile;
    const int height = is_fine ? plane.height : plane.height / kTile;
    if (channel.given_sigma >= 0 || width < kBlock || height < kBlock) return;

    static_assert(kTile == 1 << 2);
    const Shifts shifts{channel.shifts.x + (is_fine ? 0 : 2), channel.shifts.y + (is_fine ? 0 : 2)};
    const Place centre{place.x * spacing + kBlock / 2, place.y * spacing + kBlock / 2};
    const Place corner{clamp((centre.x >> shifts.x) - kBlock / 2, 0, width - kBlock),
                       clamp((centre.y >> shifts.y) - kBlock / 2, 0, height - kBlock)};
    const Probe probe = probes.at(place.x, place.y);
    Block block =
        is_fine ? with_channel(work.in, index, 0, [&](auto read) { return block_at(corner, read); })
                : block_at(corner, [&](int x, int y) { return channel.tile_means.at(x, y); });
    ScaleSums& sums = tally->sums[index][scale];
    float gain = noise_channel(work.in, index) == 0 ? probe.gain : 1;
    if (source == kInDifference) {
      const Place tile = is_fine ? Place{corner.x / kTile, corner.y / kTile} : corner;
      if (channel.tile_means.at(tile.x, tile.y) == channel.last_tile_means.at(tile.x, tile.y))
        Contributors(0).add_small(sums.repeats, 1);
      const Motion motion = work.motion.nearest((centre.x + kMotionStep / 2) / kMotionStep,
                                                (centre.y + kMotionStep / 2) / kMotionStep);
      // The input is still the last frame's.
      subtract_moved(is_fine ? channel.input : channel.last_tile_means, shifts, corner, motion,
                     block);
      gain *= kInvSqrt2;  // for the noise of two frames
    }
    add(block, gain, source, probe.bin, sums);
  }

  HOST_DEVICE void operator()(const Work& work, int x, int y, int z) const {
    const auto source = static_cast<Source>(z % kSources);
    if (source == kInDifference && !work.has_measured_past) return;
    for (unsigned i = y * kPerRow + x; i < ranking->chosen; i += kMostChosen) {
      sample(work, chosen[i], z / kSources / kScales, static_cast<Scale>(z / kSources % kScales),
             source);
    }
  }
};

struct ClearTally {
  static constexpr int kWords = sizeof(Tally) / sizeof(unsigned);

  Tally* tally;

  HOST_DEVICE void operator()(const Work& /*work*/, int word, int /*y*/, int /*index*/) const {
    memset(reinterpret_cast<unsigned*>(tally) + word, 0, sizeof(unsigned));
  }
};

}  // namespace cudafilters::denoise::camera
