// Adds up the patches' spectra and gradients on the CPU. Each lane of a vector is one patch.
#include "kernels/denoise/noise/spectra.h"

#include <numeric>

#include "kernels/core/cpu/prefetch.h"
#include "kernels/denoise/interpolate.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/noise/cpu/spectra.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::noise::cpu::HWY_NAMESPACE {

using namespace denoise::HWY_NAMESPACE;

constexpr int kBatch = 16;
template <typename T>
using PerPatch = std::array<T, kBatch>;
// By row, and then by column.
using Blocks = PerPatch<float>[kBlock][kBlock];

// What is measured of each patch.
struct Measures {
  Blocks magnitudes;
  PerPatch<float> bands[kBands];
  PerPatch<float> gradient, winsorised_gradient, rms_gradient;
  // The sums of the gradients after each column, and after each row. None follows the last.
  PerPatch<float> after_column[kBlock], after_row[kBlock];
  // The sums of the powers of the differences from the mean.
  PerPatch<float> squares, cubes;
};

// These three measure the patches from `lane` on.
void measure_spectra(const Blocks& blocks, Vector gains, int lane, Measures& out) {
  Line columns[kBlock];
  for (int y = 0; y < kBlock; y++) {
    Line line;
    for (int x = 0; x < kBlock; x++) line[x] = load(blocks[y][x][lane]);
    FastDct::forward(line);
    for (int u = 0; u < kBlock; u++) columns[u][y] = line[u];
  }
  Vector bands[kBands + 1];
  for (Vector& band : bands) band = splat(0);
  UNROLL
  for (int u = 0; u < kBlock; u++) {
    FastDct::forward(columns[u]);
    UNROLL
    for (int v = 0; v < kBlock; v++) {
      const Vector magnitudes =
          hn::Abs(columns[u][v]) * gains * splat(FastDct::scale(u) * FastDct::scale(v));
      store(magnitudes, out.magnitudes[v][u][lane]);
      bands[band_of(v * kBlock + u)] += magnitudes;
    }
  }
  for (int band = 0; band < kBands; band++) store(bands[band], out.bands[band][lane]);
}

void measure_gradients(const Blocks& blocks, int lane, Measures& out) {
  const auto at = [&](int x, int y) HWY_ATTR { return load(blocks[y][x][lane]); };
  const auto across = [&](int x, int y) HWY_ATTR { return hn::Abs(at(x + 1, y) - at(x, y)); };
  const auto down = [&](int y, int x) HWY_ATTR { return hn::Abs(at(x, y + 1) - at(x, y)); };
  Vector sum = splat(0);
  Vector squares = splat(0);
  for (int line = 0; line < kBlock - 1; line++) {
    Vector after_column = splat(0);
    Vector after_row = splat(0);
    for (int i = 0; i < kBlock; i++) {
      after_column += across(line, i);
      after_row += down(line, i);
      squares += across(line, i) * across(line, i) + down(line, i) * down(line, i);
    }
    store(after_column, out.after_column[line][lane]);
    store(after_row, out.after_row[line][lane]);
    sum += after_column + after_row;
  }
  const Vector mean = sum / splat(kGradients);
  Vector winsorised = splat(0);
  for (int line = 0; line < kBlock - 1; line++) {
    for (int i = 0; i < kBlock; i++)
      winsorised += hn::Min(across(line, i), mean) + hn::Min(down(line, i), mean);
  }
  store(mean, out.gradient[lane]);
  store(winsorised / splat(kGradients), out.winsorised_gradient[lane]);
  store(hn::Sqrt(squares / splat(kGradients)), out.rms_gradient[lane]);
}

void measure_moments(const Blocks& blocks, int lane, Measures& out) {
  Vector sum = splat(0);
  for (const auto& row : blocks) {
    for (const PerPatch<float>& samples : row) sum += load(samples[lane]);
  }
  Vector squares = splat(0);
  Vector cubes = splat(0);
  for (const auto& row : blocks) {
    for (const PerPatch<float>& samples : row) {
      const Vector difference = plus(load(samples[lane]), sum, -1.0F / kBlockSize);
      squares += difference * difference;
      cubes += difference * difference * difference;
    }
  }
  store(squares, out.squares[lane]);
  store(cubes, out.cubes[lane]);
}

// Makes one Sum. No two Sums add to the same counter, so they need no lock.
class Summation {
 public:
  Summation(const PatchSource& source, Sum sum, FrameSums& sums)
      : source_(source),
        sum_(sum),
        count_(source.count(sums, sum.channel, sum.set, sum.signal)),
        set_sums_(sums.sets[sum.channel][sum.set]),
        sums_(set_sums_.signals[sum.signal]) {}

  void run() {
    for (int first = 0; first < count_; first += kBatch) {
      const int count = min(kBatch, count_ - first);
      gains_.fill(0);
      for (int i = 0; i < count; i++) place(first + i, i);
      for (int i = 0; i < count; i++) read(i);
      measure();
      for (int i = 0; i < count; i++) add(i);
    }
    for (int i = 0; i < kBlockSize; i++)
      sums_.magnitudes[i] += std::reduce(magnitudes_[i].begin(), magnitudes_[i].end());
  }

 private:
  // The patches lie far apart, so a batch asks for all its memory before it reads any.
  void place(int number, int lane) {
    const PlacedPatch& patch = patches_[lane] = source_.place(number, sum_.channel, sum_.set);
    gains_[lane] = patch.gain(sum_.signal);
    for (int y = patch.corner.y; y < patch.corner.y + kBlock; y++) {
      if (patch.is_fine) prefetch(&source_.in.planes[sum_.channel].at(patch.corner.x, y));
      if (sum_.signal == kFrame) continue;
      const float* previous =
          &source_.previous(patch, sum_.channel).as<float>().at(patch.corner.x, y);
      prefetch(previous);
      prefetch(previous + kBlock - 1);
    }
  }

  HWY_NOINLINE HWY_FLATTEN void read(int lane) {
    const PlacedPatch& patch = patches_[lane];
    const auto copy = [&](auto four_samples) HWY_ATTR {
      for (int y = 0; y < kBlock; y++) {
        for (int x = 0; x < kBlock; x += kTile)
          as_f32x4(rows_[y][lane][x]) = four_samples(patch.corner.x + x, patch.corner.y + y);
      }
    };
    if (patch.is_fine) {
      convert::with_channel<F32x4>(source_.in, sum_.channel, 0, copy);
    } else {
      copy([&](int x, int y) {
        return load_unaligned<F32x4>(&source_.tile_means[sum_.channel].at(x, y));
      });
    }
    if (sum_.signal == kFrame) return;
    const MotionVector motion = source_.motion(patch);
    for (int i = 0; i < 4; i++) {
      const int x = i % 2 * kTile;
      const int y = i / 2 * kTile;
      const Tile previous =
          interpolate_tile(source_.previous(patch, sum_.channel).as<float>(), patch.shift,
                           patch.corner.x + x, patch.corner.y + y, motion);
      for (int row = 0; row < kTile; row++) as_f32x4(rows_[y + row][lane][x]) -= previous.rows[row];
    }
  }

  HWY_NOINLINE HWY_FLATTEN void measure() {
    alignas(64) Blocks blocks;
    for (int y = 0; y < kBlock; y++) {
#pragma GCC unroll 1  // GCC would otherwise unroll the loop in place of vectorising it.
      for (int lane = 0; lane < kBatch; lane++) {
        for (int x = 0; x < kBlock; x++) blocks[y][x][lane] = rows_[y][lane][x];
      }
    }
    for (int lane = 0; lane < kBatch; lane += kLanes) {
      measure_spectra(blocks, load(gains_[lane]), lane, measures_);
      measure_gradients(blocks, lane, measures_);
      measure_moments(blocks, lane, measures_);
    }
    // A lane with no patch has a gain of 0, and adds nothing.
    for (int i = 0; i < kBlockSize; i++) {
#pragma GCC unroll 1
      for (int lane = 0; lane < kBatch; lane++)
        magnitudes_[i][lane] += small_fixed(measures_.magnitudes[i / kBlock][i % kBlock][lane]);
    }
  }

  HWY_FLATTEN void add(int lane) {
    const PlacedPatch& patch = patches_[lane];
    if (sum_.signal == kFrame) {
      set_sums_.patches[patch.bin]++;
    } else if (source_.is_repeat(patch, sum_.channel)) {
      set_sums_.repeats++;
    }
    for (int band = 0; band < kBands; band++) {
      sums_.bands[patch.bin][band] += fixed(measures_.bands[band][lane]);
      sums_.squared_bands[patch.bin][band] += fixed(squared(measures_.bands[band][lane]));
    }
    sums_.gradients += small_fixed(measures_.gradient[lane]);
    sums_.winsorised_gradients += small_fixed(measures_.winsorised_gradient[lane]);
    sums_.rms_gradients += small_fixed(measures_.rms_gradient[lane]);
    const Position grid = patch.grid_lines();
    sums_.grid_gradients += small_fixed(
        (measures_.after_column[grid.x][lane] + measures_.after_row[grid.y][lane]) / kBlock);
    sums_.grid_lines += patch.grid_line_count();
    sums_.skewnesses +=
        small_fixed(skewness_of(measures_.squares[lane], measures_.cubes[lane]) + kMaxSkewness);
  }

  alignas(64) float rows_[kBlock][kBatch][kBlock]{};  // each row of each patch
  Measures measures_{};
  PerPatch<AtomicSum> magnitudes_[kBlockSize]{};
  PerPatch<float> gains_{};
  PerPatch<PlacedPatch> patches_{};

  const PatchSource& source_;
  Sum sum_;
  int count_;
  SetSums& set_sums_;
  SignalSums& sums_;
};

void make_sum(const PatchSource& source, Sum sum, FrameSums& sums) {
  Summation(source, sum, sums).run();
}

}  // namespace cudafilters::denoise::noise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::noise::cpu {

HWY_EXPORT(make_sum);

void sum_spectra(Executor& executor, const PatchSource& source, int channels, FrameSums* sums) {
  executor.threads().for_each(Sum::count(channels), [&](int number, int /*slot*/) {
    HWY_DYNAMIC_DISPATCH(make_sum)(source, Sum::numbered(number), *sums);
  });
}

}  // namespace cudafilters::denoise::noise::cpu
#endif
