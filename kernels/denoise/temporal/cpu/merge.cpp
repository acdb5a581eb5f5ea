// The merge on the CPU. Each lane of a vector is one block of a row, so no transform needs a
// shuffle. The planes are cut into areas that are narrow enough for their spectra to stay in cache.
#include <algorithm>
#include <new>

#include "kernels/core/cpu/prefetch.h"
#include "kernels/denoise/temporal/kalman.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/temporal/cpu/merge.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::temporal::cpu::HWY_NAMESPACE {

using namespace denoise::HWY_NAMESPACE;

// A tile needs its own block, the one before it, and the neighbours of both. So the first lanes are
// blocks that start left of the area, and tile i of the area has its own block in lane kOwn + i.
constexpr int kOwn = 1 + kNeighbourStep;
constexpr int kMaxBlocks = 64;
constexpr Size kAreaTiles{kMaxBlocks - kOwn - kNeighbourStep, 48};

// A value for each block of a row. The padding lets a vector start at any block.
using PerBlock = std::array<float, kMaxBlocks + 16>;
// Four rows of samples of each block, transformed across.
using HalfBlocks = PerBlock[kTile][kBlock];

struct Spectra {
  PerBlock whitened[kBlock][kBlock];  // by horizontal frequency, and then by vertical
  PerBlock sigma;                     // of the noise, as the merge takes it
  Levels levels[kMaxBlocks];
};

// The members of BlockModel, with all that the frequencies share in `variance`.
struct Models {
  PerBlock variance, frequency_margin, brightness_noise;
};

// The members of BlockGain.
struct Gains {
  PerBlock one_minus_gain, squared, decorrelation;

  [[nodiscard]] BlockGain at(int i) const {
    return {one_minus_gain[i], squared[i], decorrelation[i]};
  }
};

// The spectra of a row of blocks, and of its neighbours above and below.
struct Neighbourhood {
  const Spectra &above, &own, &below;

  // The mean of one frequency or of its square, over the neighbours of the blocks from `lane` on.
  template <bool kIsSquared>
  [[nodiscard]] HWY_INLINE Vector mean(int u, int v, int lane) const {
    const auto along = [&](const Spectra& row) HWY_ATTR {
      const float* at = &row.whitened[u][v][lane];
      const Vector values[] = {load(at[-kNeighbourStep]), load(*at), load(at[kNeighbourStep])};
      if constexpr (!kIsSquared) return values[0] + values[1] + values[2];
      return values[0] * values[0] + values[1] * values[1] + values[2] * values[2];
    };
    return (along(above) + along(own) + along(below)) * splat(1.0F / kNeighbours);
  }
};

class AreaMerge {
 public:
  AreaMerge(const MergeInput& in, int channel, int left, const RunningMean& out)
      : in_(in),
        out_(out),
        profile_(in.noise.profiles[channel]),
        channel_(channel),
        blocks_(in.blocks(channel)),
        continuity_(in.continuity(channel)),
        left_(left),
        tiles_(min(kAreaTiles.width, blocks_.width + 1 - left)),
        lanes_(round_up(kOwn + tiles_ + kNeighbourStep, kLanes)) {
    // Lanes that hold no block are divided by this too.
    models_.variance.fill(1);
    for (int k = 0; k < kBlockSize; k++) {
      const int u = k % kBlock;
      const int v = k / kBlock;
      const float scale = FastDct::scale(u) * FastDct::scale(v);
      whitening_[u][v] = scale / profile_.sqrt_psd[k];
      colouring_[u][v] = scale * profile_.sqrt_psd[k];
      psd_share_[u][v] = squared(profile_.sqrt_psd[k]) / kBlockSize;
    }
    for (int i = 0; i < tiles_; i++) {
      const F32x4 weights = own_block_weights(left + i, blocks_.width);
      store_unaligned(weights, &own_weights_[ptrdiff_t{i} * kTile]);
      own_shares_[i] = sum_lanes(weights) / kTile;
    }
  }

  // Updates these rows of tiles. Each needs its own row of blocks, and the one above it.
  void run(int top, int bottom) {
    int next = max(top - kOwn, 0);
    transform_across(next);
    for (int y = top - 1; y < bottom; y++) {
      for (; next <= block_row(y + kNeighbourStep); next++) {
        transform_across(next + 1);
        transform_down(next);
      }
      prefetch_tiles(in_.residual.planes[channel_], next + 1);
      prefetch_tiles(in_.input[channel_], y);
      prefetch_tiles(out_.mean[channel_], y);
      filter(y);
      if (y < top) continue;
      update_mean(y);
      update_variances(y);
    }
  }

 private:
  // Past the plane's edge the nearest block stands in, and its correction gets no weight.
  [[nodiscard]] int block_row(int y) const { return clamp(y, 0, blocks_.height - 1); }
  [[nodiscard]] int block_column(int lane) const {
    return clamp(left_ - kOwn + lane, 0, blocks_.width - 1);
  }
  Spectra& spectra_of(int y) { return spectra_[block_row(y) % std::size(spectra_)]; }

  // An area's rows are too short for the CPU to fetch them ahead by itself.
  void prefetch_tiles(const ChannelPlane& samples, int y) const {
    const Table<float> plane = samples.as<float>();
    for (int row = 0; row < kTile; row++)
      prefetch(&plane.nearest(left_ * kTile, y * kTile + row), ptrdiff_t{tiles_} * kTile);
  }

  // A row of tiles is the lower half of one row of blocks, and the upper half of the next.
  HWY_NOINLINE void transform_across(int y) {
    const int first = block_column(0) - (left_ - kOwn);
    const int last = block_column(lanes_ - 1) - (left_ - kOwn);
    for (int row = 0; row < kTile; row++) {
      const float* HWY_RESTRICT from =
          &in_.residual.planes[channel_].as<float>().at(block_column(0) * kTile, y * kTile + row);
      for (ptrdiff_t tile = 0; tile <= last + 1 - first; tile++) {
        for (int i = 0; i < kTile; i++) samples_[row][i][first + tile] = from[tile * kTile + i];
      }
    }
    for (int row = 0; row < kTile; row++) {
      for (int lane = 0; lane < lanes_; lane += kLanes) {
        Line line;
        for (int i = 0; i < kBlock; i++) line[i] = load(samples_[row][i % kTile][lane + i / kTile]);
        FastDct::forward(line);
        for (int u = 0; u < kBlock; u++) store(line[u], halves_[y % 2][row][u][lane]);
      }
      if (first == 0 && last == lanes_ - 1) continue;
      for (PerBlock& values : halves_[y % 2][row]) {
        for (int step = 1; step <= kNeighbourStep; step++) {
          values[max(first - step, 0)] = values[first];
          values[last + step] = values[last];
        }
      }
    }
  }

  HWY_NOINLINE void transform_down(int y) {
    Spectra& spectra = spectra_of(y);
    for (int lane = 0; lane < lanes_; lane++) {
      spectra.levels[lane] = in_.levels.at_block(channel_, block_column(lane), block_row(y));
      spectra.sigma[lane] = profile_.sigma * spectra.levels[lane].merge;
    }
    const HalfBlocks* halves[] = {&halves_[y % 2], &halves_[1 - y % 2]};
    for (int lane = 0; lane < lanes_; lane += kLanes) {
      const Vector per_sigma = splat(1) / load(spectra.sigma[lane]);
      for (int u = 0; u < kBlock; u++) {
        Line line;
        for (int i = 0; i < kBlock; i++) line[i] = load((*halves[i / kTile])[i % kTile][u][lane]);
        FastDct::forward(line);
        for (int v = 0; v < kBlock; v++)
          store(line[v] * per_sigma * splat(whitening_[u][v]), spectra.whitened[u][v][lane]);
      }
    }
  }

  HWY_NOINLINE HWY_FLATTEN void model_blocks(const Neighbourhood& around, int y, Gains& gains) {
    PerBlock brightness;
    PerBlock power;
    for (int lane = kOwn - 1; lane < kOwn + tiles_; lane += kLanes) {
      store(around.mean<false>(0, 0, lane), brightness[lane]);
      Vector total = splat(0);
      for (const auto& column : around.own.whitened) {
        Vector sum = splat(0);
        for (const PerBlock& values : column) sum += load(values[lane]) * load(values[lane]);
        total += sum;
      }
      store(total * splat(1.0F / kBlockSize), power[lane]);
    }
    for (int lane = kOwn - 1; lane < kOwn + tiles_; lane++) {
      const BlockPrior prior(in_, block_column(lane), y, channel_, around.own.levels[lane],
                             brightness[lane]);
      const BlockModel model = prior.model();
      models_.variance[lane] = model.shared_variance(power[lane]);
      models_.frequency_margin[lane] = model.frequency_margin;
      models_.brightness_noise[lane] = model.brightness_noise;
      gains.decorrelation[lane] = prior.decorrelation();
    }
  }

  // Multiplies a row of blocks by 1 - K, and transforms it back down. Its upper half completes the
  // corrections of row y of the tiles, and its lower half begins those of the next.
  HWY_NOINLINE void filter(int y) {
    const int row = block_row(y);
    const Neighbourhood around{spectra_of(row - kNeighbourStep), spectra_of(row),
                               spectra_of(row + kNeighbourStep)};
    Gains& gains = gains_[y & 1];
    model_blocks(around, row, gains);
    const F32x4 upper = own_block_weights(y, blocks_.height);
    const F32x4 lower = 1.0F - own_block_weights(y + 1, blocks_.height);
    for (int lane = kOwn - 1; lane < kOwn + tiles_; lane += kLanes) {
      const Vector margin = load(models_.frequency_margin[lane]);
      const Vector sigma = load(around.own.sigma[lane]);
      Vector sum = splat(0);
      Vector squares = splat(0);
      for (int u = 0; u < kBlock; u++) {
        Line line;
        UNROLL
        for (int v = 0; v < kBlock; v++) {
          const Vector excess = around.mean<true>(u, v, lane) - margin;
          Vector variance = plus(load(models_.variance[lane]), hn::Max(excess, splat(0)),
                                 tuning::kFrequencyWeight);
          if (v == 0 && u == 0) variance += load(models_.brightness_noise[lane]);
          const Vector one_minus_gain = splat(1) / variance;
          const Vector share = one_minus_gain * splat(psd_share_[u][v]);
          sum += share;
          squares = hn::MulAdd(share, one_minus_gain, squares);
          line[v] =
              load(around.own.whitened[u][v][lane]) * splat(colouring_[u][v]) * one_minus_gain;
        }
        FastDct::inverse(line);
        for (int i = 0; i < kTile; i++) {
          float& begun = corrections_[y & 1][i][u][lane];
          store(plus(load(begun), line[i] * sigma, upper[i]), begun);
          store(line[kTile + i] * sigma * splat(lower[i]), corrections_[1 - (y & 1)][i][u][lane]);
        }
      }
      store(sum, gains.one_minus_gain[lane]);
      store(squares, gains.squared[lane]);
    }
  }

  // Transforms the corrections back across, blends the two that overlap each tile, and subtracts
  // them from the input.
  HWY_NOINLINE void update_mean(int y) {
    for (int row = 0; row < kTile; row++) {
      for (int lane = kOwn - 1; lane < kOwn + tiles_; lane += kLanes) {
        Line line;
        for (int u = 0; u < kBlock; u++) line[u] = load(corrections_[y % 2][row][u][lane]);
        FastDct::inverse(line);
        // Adding 1 flushes tiny values to 0. A mean that decays would otherwise reach denormals,
        // which are slow.
        for (int i = 0; i < kBlock; i++)
          store(line[i] + splat(1) - splat(1), corrections_[y % 2][row][i][lane]);
      }
    }
    for (int row = 0; row < kTile; row++) {
      const auto& corrections = corrections_[y % 2][row];
      const float* HWY_RESTRICT input =
          &in_.input[channel_].as<float>().at(left_ * kTile, y * kTile + row);
      float* HWY_RESTRICT mean =
          &out_.mean[channel_].as<float>().at(left_ * kTile, y * kTile + row);
      const float continuity = continuity_;
      for (ptrdiff_t tile = 0, tiles = tiles_; tile < tiles; tile++) {
        for (int i = 0; i < kTile; i++) {
          const ptrdiff_t x = tile * kTile + i;
          mean[x] = input[x] - continuity * mix(corrections[kTile + i][kOwn - 1 + tile],
                                                corrections[i][kOwn + tile], own_weights_[x]);
        }
      }
    }
  }

  HWY_NOINLINE HWY_FLATTEN void update_variances(int y) {
    const TilePrior* priors = &in_.prediction.priors[channel_].at(left_, y);
    const float own_row_share = sum_lanes(own_block_weights(y, blocks_.height)) / kTile;
    PerBlock variances;
    for (int tile = 0; tile < tiles_; tile++) {
      const float prior = max(priors[tile].variance, kMinVariance);
      const auto in_row = [&](const Gains& gains) HWY_ATTR {
        return mix(gains.at(kOwn - 1 + tile).posterior_variance(prior, continuity_),
                   gains.at(kOwn + tile).posterior_variance(prior, continuity_), own_shares_[tile]);
      };
      variances[tile] =
          clamp(mix(in_row(gains_[1 - y % 2]), in_row(gains_[y % 2]), own_row_share), 0.0F, 1.0F);
    }
    std::copy_n(variances.begin(), tiles_, &out_.variances[channel_].at(left_, y));
  }

  // Lanes that hold no block are computed too, so none is left uninitialised.
  alignas(64) PerBlock samples_[kTile][kTile]{};  // by row, and by column of the tile
  HalfBlocks halves_[2]{}, corrections_[2]{};     // of the even rows of tiles, and of the odd
  Models models_{};
  Gains gains_[2]{};
  PerBlock own_shares_{};
  std::array<float, size_t{kMaxBlocks} * kTile> own_weights_{};
  Spectra spectra_[2 * kNeighbourStep + 1]{};
  float whitening_[kBlock][kBlock], colouring_[kBlock][kBlock], psd_share_[kBlock][kBlock];

  const MergeInput& in_;
  const RunningMean& out_;
  const NoiseProfile& profile_;
  int channel_;
  Size blocks_;
  float continuity_;
  int left_, tiles_, lanes_;
};

void merge_channel(Executor& executor, const MergeInput& in, int channel, AreaScratch* scratch,
                   const RunningMean& out) {
  static_assert(sizeof(AreaMerge) <= sizeof(AreaScratch) &&
                std::is_trivially_destructible_v<AreaMerge>);
  const Table<float>& tiles = out.variances[channel];
  const int columns = ceil_div(tiles.width, kAreaTiles.width);
  const auto merge_area = [&](int number, int slot) HWY_ATTR {
    const int left = number % columns * kAreaTiles.width;
    const int top = number / columns * kAreaTiles.height;
    auto* area = new (&scratch[slot]) AreaMerge(in, channel, left, out);
    area->run(top, min(top + kAreaTiles.height, tiles.height));
  };
  executor.threads().for_each(columns * ceil_div(tiles.height, kAreaTiles.height), merge_area);
}

}  // namespace cudafilters::denoise::temporal::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::temporal::cpu {

HWY_EXPORT(merge_channel);

void merge(Executor& executor, const MergeInput& in, AreaScratch* scratch, const RunningMean& out) {
  for (int channel = 0; channel < kMaxChannels && in.input[channel].width > 0; channel++) {
    if (in.continuity(channel) > 0) {
      HWY_DYNAMIC_DISPATCH(merge_channel)(executor, in, channel, scratch, out);
    } else {
      const Table<float> input = in.input[channel].as<float>();
      std::copy_n(input.data, input.size(), out.mean[channel].as<float>().data);
      std::fill_n(out.variances[channel].data, out.variances[channel].size(), 1.0F);
    }
  }
}

}  // namespace cudafilters::denoise::temporal::cpu
#endif
