// Adds up the magnitudes of the selected patches' DCT coefficients and gradients: in the frame, and
// in its motion-compensated difference from the previous one.
#pragma once

#include <cstring>

#include "kernels/core/executor.h"
#include "kernels/core/range.h"
#include "kernels/denoise/convert/read.h"
#include "kernels/denoise/moments.h"
#include "kernels/denoise/noise/patches.h"

namespace cudafilters::denoise::noise {

// The sums are in fixed point, so they do not depend on the order in which patches are added.
constexpr float kStepsPerLevel = 4096;
// No 64 values have a skewness beyond this.
constexpr float kMaxSkewness = 8;
enum Signal { kFrame, kDifference };
constexpr int kSignals = 2;

struct SignalSums {
  AtomicSum magnitudes[kBlockSize];
  // For each bin of brightness. A patch's value in a band is the sum of its magnitudes there.
  AtomicSum bands[kBrightnessBins][kBands];
  AtomicSum squared_bands[kBrightnessBins][kBands];
  // Of each patch's differences between neighbouring samples: their mean magnitude, the same with
  // none counted as more than that mean, and their root mean square.
  AtomicSum gradients, winsorised_gradients, rms_gradients;
  // The mean magnitudes across the lines on a codec's grid of blocks, and their number.
  AtomicSum grid_gradients, grid_lines;
  // Of each patch's skewness plus kMaxSkewness, which makes it positive.
  AtomicSum skewnesses;
};

struct SetSums {
  AtomicSum patches[kBrightnessBins];
  AtomicSum repeats;  // patches whose first tile has the same mean as in the previous frame
  SignalSums signals[kSignals];
};

// Everything that the kernels add to.
struct FrameSums {
  Selection selection;
  SetSums sets[kMaxChannels][kSets];
};

// Runs for each tile of each channel.
struct MeasureTiles {
  Image in;
  // Outputs.
  FloatTables means;
  PerChannel<Table<Texture>> textures;

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!means[channel].contains(x, y)) return;
    const Texture texture = Texture::of(convert::read_tile(in, x, y, channel, 0));
    textures[channel].at(x, y) = texture;
    means[channel].at(x, y) = texture.mean;
  }
};

// One signal, in one set of patches, of one channel.
struct Sum {
  int channel;
  Set set;
  Signal signal;

  static constexpr int count(int channels) { return channels * kSets * kSignals; }
  HOST_DEVICE static Sum numbered(int number) {
    return {number / kSignals / kSets, static_cast<Set>(number / kSignals % kSets),
            static_cast<Signal>(number % kSignals)};
  }
};

HOST_DEVICE inline AtomicSum fixed(float levels) {
  return static_cast<int64_t>(rintf(levels * kStepsPerLevel));
}

// Four of these add up within 32 bits. A difference has twice a sample's range, and RGB's grey axis
// and the clipping gain together multiply that by at most 4.
HOST_DEVICE inline unsigned small_fixed(float levels) {
  static_assert(2 * 256 * kBlock * 4 * static_cast<int>(kStepsPerLevel) < 1 << 30);
  return static_cast<int>(rintf(levels * kStepsPerLevel));
}

// A block has this many differences between neighbouring samples.
constexpr int kGradients = 2 * (kBlock - 1) * kBlock;

// The sums are of the powers of a block's differences from its mean.
HOST_DEVICE inline float skewness_of(float squares, float cubes) {
  const float variance = squares / kBlockSize + squared(tuning::kNoSigma);
  return cubes / (kBlockSize * variance * sqrtf(variance));
}

// A selected patch as a block of one plane, or of its means of tiles.
struct PlacedPatch {
  bool is_fine;
  Subsampling shift;
  Position centre;  // in luma
  Position corner;
  int bin;
  float clipping_gain;

  // A difference holds the noise of two frames.
  [[nodiscard]] HOST_DEVICE float gain(Signal signal) const {
    return signal == kDifference ? clipping_gain * kInvSqrt2 : clipping_gain;
  }
  // A codec's grid has a line after this column of the block, and one after this row. A line after
  // the last column or row is outside the block, and does not count.
  [[nodiscard]] HOST_DEVICE Position grid_lines() const {
    return {kBlock - 1 - corner.x % kBlock, kBlock - 1 - corner.y % kBlock};
  }
  [[nodiscard]] HOST_DEVICE unsigned grid_line_count() const {
    return (grid_lines().x < kBlock - 1 ? 1 : 0) + (grid_lines().y < kBlock - 1 ? 1 : 0);
  }
};

// What both back ends read the patches from.
struct PatchSource {
  // This is more than rounding gives, and less than one step of one 16-bit sample in a tile.
  static constexpr float kSameMean = 1e-4F;

  Image in;
  FloatTables tile_means;
  Planes previous_input;
  FloatTables previous_tile_means;
  MotionField field;  // empty to leave out the difference
  PerChannel<Subsampling> subsampling;
  int spacing;
  Table<Patch> patches;
  Table<Position> selected;

  [[nodiscard]] HOST_DEVICE int count(const FrameSums& sums, int channel, Set set,
                                      Signal signal) const {
    const Size size = size_of(channel, set);
    if (size.width < kBlock || size.height < kBlock || (signal == kDifference && field.empty()))
      return 0;
    return static_cast<int>(sums.selection.selected_counts[selection_of(set)]);
  }

  // In a smaller plane, the block is the one with the same centre as the luma patch.
  [[nodiscard]] HOST_DEVICE PlacedPatch place(int number, int channel, Set set) const {
    static_assert(kTile == 1 << 2);
    const bool is_fine = set != kCoarse;
    const Subsampling shift{subsampling[channel].x + (is_fine ? 0 : 2),
                            subsampling[channel].y + (is_fine ? 0 : 2)};
    const Position index = selected.at(number, selection_of(set));
    const Position centre{index.x * spacing + kBlock / 2, index.y * spacing + kBlock / 2};
    const Size size = size_of(channel, set);
    const Patch& patch = patches.at(index.x, index.y);
    return {is_fine,
            shift,
            centre,
            {clamp((centre.x >> shift.x) - kBlock / 2, 0, size.width - kBlock),
             clamp((centre.y >> shift.y) - kBlock / 2, 0, size.height - kBlock)},
            patch.bin,
            convert::noise_channel(in, channel) == 0 ? patch.clipping_gain : 1};
  }

  [[nodiscard]] HOST_DEVICE ChannelPlane previous(const PlacedPatch& patch, int channel) const {
    return patch.is_fine ? previous_input[channel] : plane_of(previous_tile_means[channel]);
  }
  [[nodiscard]] HOST_DEVICE MotionVector motion(const PlacedPatch& patch) const {
    return field.nearest((patch.centre.x + kMotionStep / 2) / kMotionStep,
                         (patch.centre.y + kMotionStep / 2) / kMotionStep);
  }
  [[nodiscard]] HOST_DEVICE bool is_repeat(const PlacedPatch& patch, int channel) const {
    const int x = patch.is_fine ? patch.corner.x / kTile : patch.corner.x;
    const int y = patch.is_fine ? patch.corner.y / kTile : patch.corner.y;
    return fabsf(tile_means[channel].at(x, y) - previous_tile_means[channel].at(x, y)) < kSameMean;
  }

 private:
  HOST_DEVICE static int selection_of(Set set) { return set == kCoarse ? kFlat : set; }
  [[nodiscard]] HOST_DEVICE Size size_of(int channel, Set set) const {
    const Plane& plane = in.planes[channel];
    return set == kCoarse ? Size{plane.width / kTile, plane.height / kTile}
                          : Size{plane.width, plane.height};
  }
};

// Both read the number of selected patches from `sums`.
namespace cpu {

void sum_spectra(Executor& executor, const PatchSource& source, int channels, FrameSums* sums);

}  // namespace cpu

namespace cuda {

void sum_spectra(const cudafilters::cuda::Queue& queue, const PatchSource& source, int channels,
                 FrameSums* sums);

}  // namespace cuda

// Runs for each word of the sums. Unlike cudaMemsetAsync, a kernel can overlap its neighbours.
struct ClearSums {
  static constexpr int kWords = sizeof(FrameSums) / sizeof(unsigned);

  FrameSums* sums;

  HOST_DEVICE void operator()(int word, int /*y*/, int /*z*/) const {
    memset(reinterpret_cast<unsigned*>(sums) + word, 0, sizeof(unsigned));
  }
};

}  // namespace cudafilters::denoise::noise
