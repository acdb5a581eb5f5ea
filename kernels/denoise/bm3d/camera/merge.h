// Merges the frame into a running mean of the noisy frames, which BM3D then cleans.
//
// It is a Kalman filter for each DCT coefficient of overlapping blocks. Where frame and mean differ
// by more than their noise, the excess counts as a real change and lets the frame in faster. Only
// noisy frames enter the mean, so nothing that BM3D smooths away is lost for later ones.
//
// A thread takes a whole block, or a tile, in its registers, so none waits for another.
#pragma once

#include "kernels/denoise/bm3d/camera/dct.h"
#include "kernels/denoise/bm3d/camera/work.h"

namespace cudafilters::denoise::camera {

// The mean never counts as more than this many frames, so that it follows slow changes.
constexpr float kMaxFrames = 16;

// A cut, a flash or a fade changes the light nearly everywhere. What it changes besides may hide in
// the noise and would be left as a ghost, so the mean is dropped. One block in 16 has a vote.
struct Relighting {
  static constexpr int kStep = 4;
  static constexpr float kLeastLevels = 1;

  // From 1 down to 0: how much of the mean survives.
  HOST_DEVICE static float continuity(const Work& work) {
    if (!work.has_past) return 0;
    const Table<float>& blocks = work.channels[0].levels;
    const int voters = ceil_div(blocks.width, kStep) * ceil_div(blocks.height, kStep);
    return 1 -
           ramp(static_cast<float>(*work.relit_blocks) / static_cast<float>(voters), 0.25F, 0.45F);
  }
};

HOST_DEVICE inline Eight deviations_of(const Channel& channel, ptrdiff_t row) {
  return eight_at(channel.noise->deviations[row * kBlock]);
}

// The noise's deviation in a block, in levels, by rows of frequencies.
HOST_DEVICE inline Eight block_noise(const Channel& channel, float curve, int row) {
  return deviations_of(channel, row) * (channel.noise->sigma * curve);
}

// Fills `changes`, in units of one frame's noise.
struct TransformChange {
  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (x == 0 && y == 0 && index == 0) *work.relit_blocks = 0;
    if (!channel.levels.holds(x, y) || channel.noise->sigma == 0) return;
    Block change;
    UNROLL
    for (int row = 0; row < kBlock; row++)
      change.rows[row] = eight_at(channel.change().at(x * kTile, y * kTile + row));
    const Block spectrum = dct(change);
    const float curve = work.curve_at(channel, x, y);
    UNROLL
    for (int row = 0; row < kBlock; row++) {
      channel.changes.at(x, y * kBlock + row) =
          PackedEight(spectrum.rows[row] / block_noise(channel, curve, row));
    }
  }
};

// Fills `kept`, in units of sigma, and `retentions`.
struct WeighChange {
  // Power counts as change once it is a margin over what noise gives, and then with some haste:
  // at one frequency in the surroundings, at all in the block, and in the surroundings' mean light.
  // BM3D removes noise but no bias, so a shift in the light is the most urgent.
  static constexpr float kFrequencyMargin = 1.1F, kFrequencyHaste = 0.5F;
  static constexpr float kBlockMargin = 1.3F, kBlockHaste = 3;
  static constexpr float kShiftMargin = 6, kShiftHaste = 10;
  // A mean that was not moved has no error of alignment, so a small excess is more likely chance.
  static constexpr float kStillFrequencyMargin = 1.4F;
  // A shift of this many levels casts as much doubt on the other frequencies as one frame's noise.
  static constexpr float kDoubtfulLevels = 3;
  // Patchy noise often exceeds its mean.
  static constexpr float kPatchyMargin = 2.2F;
  // Noise counts as wholly fresh from this novelty on, in variances. Its mean would be 2.
  static constexpr float kFreshNovelty = 0.4F;

  // Over the block and the eight that border it.
  struct Surroundings {
    Eight mean{}, power{};

    HOST_DEVICE Surroundings(const Channel& channel, int x, int y, int row) {
      UNROLL
      for (int i = 0; i < 9; i++) {
        const int across = clamp(x + (i % 3 - 1) * 2, 0, channel.levels.width - 1);
        const int down = clamp(y + (i / 3 - 1) * 2, 0, channel.levels.height - 1);
        const Eight change = channel.changes.at(across, down * kBlock + row).unpacked();
        mean = mean + change;
        power = power + change * change;
      }
      mean = mean * (1.0F / 9);
      power = power * (1.0F / 9);
    }
  };

  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (!channel.levels.holds(x, y) || channel.noise->sigma == 0) return;
    float variance = 0;
    float novelty = 0;
    for (int i = 0; i < 4; i++) {
      variance += channel.history.at(x + i % 2, y + i / 2).variance / 4;
      novelty += channel.history.at(x + i % 2, y + i / 2).novelty / 4;
    }
    variance = max(variance, 1 / kMaxFrames);
    const float curve = work.curve_at(channel, x, y);
    // Codecs repeat blocks, and noise that comes again does not average out.
    const float freshness =
        min(novelty / (kFreshNovelty * squared(channel.noise->sigma * curve)), 1.0F);

    Block block;
    Eight power{};
    UNROLL
    for (int row = 0; row < kBlock; row++) {
      block.rows[row] = channel.changes.at(x, y * kBlock + row).unpacked();
      power = power + block.rows[row] * block.rows[row];
    }
    const float expected = (1 + variance) * mix(1, kPatchyMargin, channel.noise->patchiness);
    const float excess = max(total(power) / kBlockSize - kBlockMargin * expected, 0.0F);
    const Surroundings first(channel, x, y, 0);
    const float shift = max(squared(first.mean[0]) - kShiftMargin * expected / 9, 0.0F);
    const float shift_levels = sqrtf(shift) * block_noise(channel, curve, 0)[0] / kBlock;
    const bool votes = index == 0 && x % Relighting::kStep == 0 && y % Relighting::kStep == 0;
    if (votes && shift_levels > Relighting::kLeastLevels) add_atomically(*work.relit_blocks, 1U);

    // Even a repeated block is let in, or a change too small to notice would stay out for ever.
    const float doubt = max(freshness * variance, 1 / kMaxFrames) + kBlockHaste * excess +
                        squared(shift_levels / kDoubtfulLevels);
    const Motion motion = work.motion.nearest(((x + 1) * kTile << channel.shifts.x) / kMotionStep,
                                              ((y + 1) * kTile << channel.shifts.y) / kMotionStep);
    const float margin = motion.x == 0 && motion.y == 0 ? kStillFrequencyMargin : kFrequencyMargin;
    Eight shares{};
    Eight squares{};
    UNROLL
    for (int row = 0; row < kBlock; row++) {
      const Eight own_excess =
          (row == 0 ? first : Surroundings(channel, x, y, row)).power - margin * expected;
      Eight haste = at_least(own_excess, 0) * kFrequencyHaste;
      if (row == 0) haste[0] += kShiftHaste * shift;
      const Eight keep = (Eight{} + 1.0F) / (haste + (1 + doubt));
      const Eight deviations = deviations_of(channel, row);
      const Eight kept_noise = keep * deviations;
      block.rows[row] = block.rows[row] * kept_noise * curve;
      shares = shares + kept_noise * deviations;
      squares = squares + kept_noise * kept_noise;
    }
    const Block kept = inverse_dct(block);
    UNROLL
    for (int row = 0; row < kBlock; row++)
      channel.kept.at(x, y * kBlock + row) = PackedEight(kept.rows[row]);
    channel.retentions.at(x, y) = {total(shares) / kBlockSize, total(squares) / kBlockSize,
                                   freshness};
  }
};

// Fills `mean` and `variances` from the blocks that overlap a tile, or with no past from the input.
struct MergeTile {
  // Of the noise in (1 - keep) * frame + keep * mean. What is not fresh is in both.
  HOST_DEVICE static float variance_after(Retention kept, float before, float continuity) {
    kept.share *= continuity;
    kept.squared *= continuity * continuity;
    const float shared = (1 - kept.freshness) * sqrtf(before);
    return 1 - 2 * kept.share + kept.squared * (1 + before) +
           2 * (kept.share - kept.squared) * shared;
  }

  HOST_DEVICE void operator()(const Work& work, int x, int y, int index) const {
    const Channel& channel = work.channels[index];
    if (!channel.has_tile(x, y)) return;
    const Tile input = load_tile(channel.input, x, y);
    Tile kept{};
    float variance = 1;
    const float continuity = Relighting::continuity(work);
    if (continuity > 0 && channel.noise->sigma > 0) {
      // A raised cosine: the share of the block that starts at this tile, and not at the one
      // before.
      const auto rising = [](int tile, int blocks) {
        if (tile == 0 || tile == blocks) return Four{} + (tile == 0 ? 1.0F : 0.0F);
        return Four{0.03806023F, 0.30865828F, 0.69134172F, 0.96193977F};
      };
      const Four own_across = rising(x, channel.levels.width);
      const Four own_down = rising(y, channel.levels.height);
      const float before = max(channel.history.at(x, y).variance, 1 / kMaxFrames);
      variance = 0;
      UNROLL
      for (int i = 0; i < 4; i++) {
        const int left = i % 2;
        const int above = i / 2;
        if (!channel.levels.holds(x - left, y - above)) continue;
        const Four across = left == 0 ? own_across : own_across * -1.0F + 1.0F;
        const Four down = above == 0 ? own_down : own_down * -1.0F + 1.0F;
        UNROLL
        for (int row = 0; row < kTile; row++) {
          const Eight whole =
              channel.kept.at(x - left, (y - above) * kBlock + above * kTile + row).unpacked();
          const Four half = {whole[4 * left], whole[4 * left + 1], whole[4 * left + 2],
                             whole[4 * left + 3]};
          kept.rows[row] = kept.rows[row] + half * across * down[row];
        }
        variance += total(across) * total(down) / (kTile * kTile) *
                    variance_after(channel.retentions.at(x - left, y - above), before, continuity);
      }
    }
    store_tile(channel.mean, x, y, input + kept * (-continuity * channel.noise->sigma));
    channel.variances.at(x, y) = clamp(variance, 0.0F, 1.0F);
  }
};

}  // namespace cudafilters::denoise::camera
