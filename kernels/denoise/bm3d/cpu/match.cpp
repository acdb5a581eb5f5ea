// Block matching for one cell. Each lane is a reference block, so all of them rank the same
// candidate at once, and sort their matches at once.
#include <algorithm>
#include <cstring>

#include "kernels/denoise/bm3d/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/match.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

constexpr int kIntLanes = hn::MaxLanes(Ints());

// Keys are kept with their top bit flipped, because only signed comparison is in every instruction
// set.
using Key = int32_t;
constexpr Key to_signed(uint32_t key) { return static_cast<Key>(key ^ 1U << 31); }
constexpr uint32_t to_unsigned(Key key) { return static_cast<uint32_t>(key) ^ 1U << 31; }

// One value for each of the cell's reference blocks.
struct alignas(64) CellWords {
  int32_t of[kCellBlocks];
};

// A search window. It is compiled for two widths, so that the presets' loops are short.
template <int kWidth>
struct Window {
  static constexpr int kPitch = kWidth + kGuideOverhang;

  Window(const Layer& layer, int cell_x, int cell_y, const Guide& guide)
      : left(layer.x.window_start(cell_x)),
        top(layer.y.window_start(cell_y)),
        columns(std::min(layer.x.window_side, layer.x.positions() - left)),
        rows(std::min(layer.y.window_side, layer.y.positions() - top)) {
    const int height = round_up(rows, kSquare);
    // Row y has the energy of each column above y.
    alignas(64) int32_t running[kWidth + kBlock][kPitch];
    std::fill_n(running[0], kPitch, 0);
    for (int y = 0; y < height + kBlock - 1; y++) {
      const int8_t* HWY_RESTRICT from = &guide.at(left, top + y);
      for (int x = 0; x < kPitch; x++)
        samples[y][x] = static_cast<Sample>(from[x] + kGuideMagnitude);
      for (int x = 0; x < kPitch; x++) running[y + 1][x] = running[y][x] + from[x] * from[x];
    }
    for (int y = 0; y < height; y++) {
      for (int x = 0; x < kPitch; x++) running[y][x] = running[y + kBlock][x] - running[y][x];
    }
    for (int y = 0; y < height; y++) {
#pragma GCC unroll 1  // GCC would otherwise unroll the loop in place of vectorising it.
      for (int x = 0; x < kWidth; x++) {
        int energy = 0;
        for (int i = 0; i < kBlock; i++) energy += running[y][x + i];
        keys[y][x] = to_signed(candidate_key(energy, left + x, top + y, y < rows));
      }
    }
  }

  alignas(64) Key keys[kWidth][kWidth];
  // These are raised by kGuideMagnitude, for add_dot().
  alignas(64) Sample samples[kWidth + kBlock - 1][kPitch];
  int left, top;
  int columns, rows;  // of the candidates that lie inside the picture
};

HWY_INLINE int32_t word_at(const Sample* first) {
  int32_t word = 0;
  std::memcpy(&word, first, sizeof(word));
  return word;
}

// A vector of reference blocks.
class References {
 public:
  References(const Guide& guide, const int32_t* xs, const int32_t* ys) {
    alignas(64) int32_t words[kBlock][kRowWords][kIntLanes];
    for (int lane = 0; lane < kIntLanes; lane++) {
      for (int y = 0; y < kBlock; y++) {
        Sample row[kBlock];
        std::copy_n(&guide.at(xs[lane], ys[lane] + y), kBlock, row);
        for (ptrdiff_t i = 0; i < kRowWords; i++)
          words[y][i][lane] = word_at(&row[i * kWordSamples]);
      }
    }
    Sample raise[kWordSamples];
    std::fill_n(raise, kWordSamples, kGuideMagnitude);
    PackedRow raises;
    std::fill_n(raises, kRowWords, hn::Set(Ints(), word_at(raise)));
    IntVector excess = hn::Zero(Ints());
    for (int y = 0; y < kBlock; y++) {
      for (int i = 0; i < kRowWords; i++) rows_[y][i] = hn::Load(Ints(), words[y][i]);
      excess = add_dot<false>(excess, raises, rows_[y]);
    }
    start_ = hn::Neg(excess);
  }

  // Correlates with a column of kSquare candidates, which share most of their rows.
  template <int kPitch, bool kHasVnni>
  HWY_INLINE void correlate(const Sample* first, IntVector (&sums)[kSquare]) const {
    for (IntVector& sum : sums) sum = start_;
    UNROLL
    for (int y = 0; y < kSquare + kBlock - 1; y++) {
      PackedRow row;
      for (int i = 0; i < kRowWords; i++)
        row[i] = hn::Set(Ints(), word_at(&first[y * kPitch + i * kWordSamples]));
      UNROLL
      for (int i = 0; i < kSquare; i++) {
        if (y >= i && y < i + kBlock) sums[i] = add_dot<kHasVnni>(sums[i], row, rows_[y - i]);
      }
    }
  }

 private:
  PackedRow rows_[kBlock];
  IntVector start_;  // cancels what raising the candidates adds to a correlation
};

template <int kMatches>
constexpr int class_of(int x, int y) {
  return class_row(x, y, kMatches) * kClassColumns + class_column(x, y);
}

// Lowers the best key of each class, for a vector of references from `first` on.
template <int kWidth, int kMatches, bool kHasVnni>
void scan_window(const Window<kWidth>& window, const References& references, int first,
                 CellWords (&best)[2 * kMatches]) {
  static_assert(kKeyPerCorrelation == -(1 << kPositionBits));
  constexpr int kRows = class_rows(kMatches);
  // A copy stays in registers, because no store can change it.
  const References own = references;
  for (int top = 0, rows = window.rows; top < rows; top += kSquare) {
    for (int x = 0, columns = window.columns; x < columns; x++) {
      IntVector sums[kSquare];
      own.correlate<Window<kWidth>::kPitch, kHasVnni>(&window.samples[top][x], sums);
      UNROLL
      for (int row = 0; row < kRows; row++) {
        Key* keys = best[class_of<kMatches>(x, top + row)].of + first;
        IntVector least = hn::Load(Ints(), keys);
        UNROLL
        for (int y = row; y < kSquare; y += kRows) {
          least = hn::Min(least, hn::Set(Ints(), window.keys[top + y][x]) -
                                     hn::ShiftLeft<kPositionBits>(sums[y]));
        }
        hn::Store(least, Ints(), keys);
      }
    }
  }
}

// A bitonic sort of the keys in each of the first lanes.
template <int kCount>
void sort(CellWords (&keys)[kCount], int lanes) {
  // Orders each key and the one whose index differs in these bits, the highest of which is `gap`.
  const auto exchange = [&](int gap, int bits) HWY_ATTR {
    for (int pair = 0; pair < kCount / 2; pair++) {
      const int low = pair + (pair & -gap);
      for (int first = 0; first < min(lanes, kCellBlocks); first += kIntLanes) {
        const IntVector a = hn::Load(Ints(), keys[low].of + first);
        const IntVector b = hn::Load(Ints(), keys[low ^ bits].of + first);
        hn::Store(hn::Min(a, b), Ints(), keys[low].of + first);
        hn::Store(hn::Max(a, b), Ints(), keys[low ^ bits].of + first);
      }
    }
  };
  for (int run = 1; run < kCount; run *= 2) {
    exchange(run, 2 * run - 1);
    for (int gap = run / 2; gap > 0; gap /= 2) exchange(gap, gap);
  }
}

template <int kWidth, int kMatches>
void match_in(const MatchJob& job, CellMatches& matches) {
  const Layer& layer = job.layer;
  const Window<kWidth> window(layer, job.cell_x, job.cell_y, job.guide);
  // The references that are needed take the first lanes, which may then fill fewer vectors.
  std::array<int, kCellBlocks> lanes{};
  CellWords xs{};
  CellWords ys{};
  int count = 0;
  for (int i = 0; i < kCellBlocks; i++) {
    if (job.skipped[i]) continue;
    xs.of[count] = layer.x.reference(job.cell_x * kCellSide + i % kCellSide);
    ys.of[count] = layer.y.reference(job.cell_y * kCellSide + i / kCellSide);
    lanes[i] = count++;
  }

  CellWords best[2 * kMatches];
  for (CellWords& keys : best) std::fill_n(keys.of, kCellBlocks, INT32_MAX);
  const auto scan = (job.cpu_targets & HWY_AVX3_DL) != 0
                        ? scan_window<kWidth, kMatches, kMayHaveVnni>
                        : scan_window<kWidth, kMatches, false>;
  for (int first = 0; first < count; first += kIntLanes)
    scan(window, References(job.guide, xs.of + first, ys.of + first), first, best);
  for (int i = 0; i < count; i++) {
    const int x = xs.of[i] - window.left;
    const int y = ys.of[i] - window.top;
    if (layer.window_contains(x, y))
      best[class_of<kMatches>(x, y)].of[i] = to_signed(position_key(xs.of[i], ys.of[i]));
  }
  sort(best, count);
  for (int i = 0; i < kCellBlocks; i++) {
    for (int rank = 0; rank < kMatches; rank++)
      matches[i][rank] = to_unsigned(best[rank].of[lanes[i]]);
  }
}

void match(const MatchJob& job, CellMatches& matches) {
  constexpr int kNarrow = kKeySide / 2;
  if (job.group_size > kFewMatches) return match_in<kKeySide, kManyMatches>(job, matches);
  if (std::max(job.layer.x.window_side, job.layer.y.window_side) > kNarrow)
    return match_in<kKeySide, kFewMatches>(job, matches);
  match_in<kNarrow, kFewMatches>(job, matches);
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::cpu {

HWY_EXPORT(match);

void match_cell(const MatchJob& job, CellMatches& matches) {
  HWY_DYNAMIC_DISPATCH(match)(job, matches);
}

}  // namespace cudafilters::denoise::bm3d::cpu
#endif
