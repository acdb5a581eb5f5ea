// What BM3D knows of a channel's noise.
#pragma once

#include "kernels/denoise/bm3d/grid.h"
#include "kernels/denoise/frame_noise.h"

namespace cudafilters::denoise::bm3d {

template <typename T>
HOST_DEVICE T nearest_block(const Table<T>& blocks, int x, int y) {
  return blocks.nearest((x + kTile / 2) / kTile, (y + kTile / 2) / kTile);
}

// Either white noise of one sigma, or noise that varies by frequency and from place to place.
struct ChannelNoise {
  float white_sigma = 0;
  // These two are in the back end's memory, and null for white noise.
  const NoiseSpectrum* spectrum = nullptr;
  Table<float> sigma_map;    // for each block, a share of sigma that is at most 1
  Table<Settling> settling;  // empty if every block gets the full work

  [[nodiscard]] HOST_DEVICE bool varies() const { return spectrum != nullptr; }
  // Unlike the others, the host may call this for noise that is on the GPU.
  [[nodiscard]] bool may_be_noisy() const { return varies() || white_sigma > 0; }

  [[nodiscard]] HOST_DEVICE float sigma() const { return varies() ? spectrum->sigma : white_sigma; }
  // A group takes the noise of its reference block, whose corner is at (x, y).
  [[nodiscard]] HOST_DEVICE float relative_sigma(int x, int y) const {
    if (!varies()) return 1;
    return nearest_block(sigma_map, x, y);
  }
  // The next three are of the reference block in this column and row.
  [[nodiscard]] HOST_DEVICE Settling settling_at(const Axis& x, const Axis& y, int column,
                                                 int row) const {
    return settling.empty() ? Settling::kUnsettled
                            : nearest_block(settling, x.reference(column), y.reference(row));
  }
  [[nodiscard]] HOST_DEVICE bool has_settled(const Axis& x, const Axis& y, int column,
                                             int row) const {
    return settling_at(x, y, column, row) != Settling::kUnsettled;
  }
  // Whether its group is left out.
  [[nodiscard]] HOST_DEVICE bool skips(const Axis& x, const Axis& y, int column, int row) const {
    return has_settled(x, y, column, row) && (x.is_spare(column) || y.is_spare(row));
  }

  [[nodiscard]] HOST_DEVICE float sqrt_psd(int pass, int frequency) const {
    return varies() ? spectrum->sqrt_psd[pass][frequency] : 1;
  }
  [[nodiscard]] HOST_DEVICE float min_relative_sigma() const {
    return varies() ? spectrum->min_relative_sigma : 0;
  }
};

using Noise = PerChannel<ChannelNoise>;

// `scale` is NoiseProfile::fine or NoiseProfile::coarse.
inline Noise varying_noise(const FrameNoise& frame, NoiseSpectrum NoiseProfile::*scale,
                           const FloatTables& sigma_maps,
                           const PerChannel<Table<Settling>>& settling = {}) {
  Noise noise;
  for (int i = 0; i < kMaxChannels && !sigma_maps[i].empty(); i++)
    noise[i] = {.spectrum = &(frame.profiles[i].*scale),
                .sigma_map = sigma_maps[i],
                .settling = settling[i]};
  return noise;
}

}  // namespace cudafilters::denoise::bm3d
