// Block matching for one cell. Each lane is a candidate, and one multiply-add covers two of its
// pixels. Several references and rows are done together, so that each load is used many times.
#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/denoise/bm3d/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/match.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::CappedTag<int32_t, 16>;
using Vector = hn::Vec<Ints>;
constexpr int kPairs = kBlock / 2;
// Keys are kept with their top bit flipped, because only signed comparison is in every instruction
// set.
using Key = int32_t;
constexpr Key to_signed(uint32_t key) { return static_cast<Key>(key ^ 1U << 31); }
constexpr uint32_t to_unsigned(Key key) { return static_cast<uint32_t>(key) ^ 1U << 31; }

// A search window. It is compiled for two widths, so that the presets' windows fit in the L1 cache.
template <int kWidth>
struct Window {
  int x, y;
  int width, height;  // in whole squares
  // Each row of the guide is here four times, shifted by 0, 2, 4 and 6, so that every load is
  // aligned.
  alignas(64) int32_t pairs[kWidth + kBlock - 1][kPairs][kWidth];
  alignas(64) Key keys[kWidth][kWidth];
};

// Rows of one square that are kRowGap apart are ranked together. With few matches they share their
// classes, so only the smaller key is kept.
constexpr int kRowGap = kSquare / 2;
static_assert(class_rows(kFewMatches) == kRowGap && class_rows(kManyMatches) == kSquare);

template <int kWidth, int kMatches>
struct alignas(64) RowKeys {
  Key at[kWidth / kSquare][class_rows(kMatches)][kWidth];
};

// sum + the dot product of the two 16-bit halves of each lane
HWY_INLINE Vector add_dot(Vector sum, Vector a, Vector b) {
#if HWY_TARGET == HWY_SCALAR
  const auto low = [](Vector pair) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pair)); };
  return sum + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#else
  const hn::Repartition<int16_t, Ints> halves;
  Vector rest = hn::Zero(Ints());
  const Vector first = hn::ReorderWidenMulAccumulate(
      Ints(), hn::BitCast(halves, a), hn::BitCast(halves, b), hn::Zero(Ints()), rest);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(first, rest));
#endif
}

template <int kWidth>
void load_window(const Layer& layer, const Guide& guide, Window<kWidth>& window) {
  const Ints ints;
  const int lanes = static_cast<int>(hn::Lanes(ints));
  alignas(64) int32_t running[kWidth + kBlock][kWidth];
  std::fill_n(running[0], kWidth, 0);
  for (int y = 0; y < window.height + kBlock - 1; y++) {
    for (int pair = 0, x = window.x; pair < kPairs; pair++, x += 2) {
      std::memcpy(window.pairs[y][pair], &guide.at(x, window.y + y), sizeof(running[0]));
    }
    for (int x = 0; x < kWidth; x += lanes) {
      Vector energy = hn::Load(ints, running[y] + x);
      for (const int32_t* pairs : window.pairs[y]) {
        energy = add_dot(energy, hn::Load(ints, pairs + x), hn::Load(ints, pairs + x));
      }
      hn::Store(energy, ints, running[y + 1] + x);
    }
  }
  const int columns = std::min(layer.x.window_side, layer.x.positions() - window.x);
  const int rows = std::min(layer.y.window_side, layer.y.positions() - window.y);
  for (int y = 0; y < window.height; y++) {
    const int columns_inside = y < rows ? columns : 0;
    for (int x = 0; x < kWidth; x++) {
      window.keys[y][x] = to_signed(candidate_key(running[y + kBlock][x] - running[y][x],
                                                  window.x + x, window.y + y, x < columns_inside));
    }
  }
}

// A row of the cell's reference blocks, as pairs of samples.
using References = int32_t[kBlock][kPairs][kCellSide];

// Ranks a vector of candidates from (x, top) on, and those kRowGap below them.
template <int kWidth, int kMatches>
HWY_INLINE void rank_candidates(const Window<kWidth>& window, const References& references, int x,
                                int top, RowKeys<kWidth, kMatches> (&keys)[kCellSide]) {
  const Ints ints;
  Vector upper[kCellSide];
  Vector lower[kCellSide];
  for (int i = 0; i < kCellSide; i++) upper[i] = lower[i] = hn::Zero(ints);
#pragma GCC unroll 1
  for (int y = 0; y < kBlock; y++) {
#pragma GCC unroll 1
    for (int pair = 0; pair < kPairs; pair++) {
      const Vector above = hn::Load(ints, window.pairs[top + y][pair] + x);
      const Vector below = hn::Load(ints, window.pairs[top + kRowGap + y][pair] + x);
      for (int i = 0; i < kCellSide; i++) {
        const Vector reference = hn::Set(ints, references[y][pair][i]);
        upper[i] = add_dot(upper[i], above, reference);
        lower[i] = add_dot(lower[i], below, reference);
      }
    }
  }
  const auto key = [&](Vector correlation, int y) HWY_ATTR {
    static_assert(kKeyPerCorrelation == -(1 << kPositionBits));
    return hn::Sub(hn::Load(ints, window.keys[y] + x), hn::ShiftLeft<kPositionBits>(correlation));
  };
  for (int i = 0; i < kCellSide; i++) {
    auto& rows = keys[i].at[top / kSquare];
    Vector above = key(upper[i], top);
    const Vector below = key(lower[i], top + kRowGap);
    if constexpr (kMatches == kFewMatches) {
      above = hn::Min(above, below);
    } else {
      hn::Store(below, ints, rows[top % kSquare + kRowGap] + x);
    }
    hn::Store(above, ints, rows[top % kSquare] + x);
  }
}

template <int kWidth, int kMatches>
void scan_window(const Window<kWidth>& window, const References& references,
                 RowKeys<kWidth, kMatches> (&keys)[kCellSide]) {
  for (int band = 0; band < window.height; band += kSquare) {
    for (int top = band; top < band + kRowGap; top++) {
      for (int x = 0; x < window.width; x += static_cast<int>(hn::Lanes(Ints()))) {
        rank_candidates(window, references, x, top, keys);
      }
    }
  }
}

// The best key of each class, row by row.
template <int kMatches>
using ClassKeys = std::array<Key, size_t{2} * kMatches>;

template <int kWidth, int kMatches>
ClassKeys<kMatches> best_of_each_class(const Window<kWidth>& window,
                                       const RowKeys<kWidth, kMatches>& keys) {
  constexpr int kRows = class_rows(kMatches);
  const hn::CappedTag<Key, kClassColumns> columns;
  const int lanes = static_cast<int>(hn::Lanes(columns));
  const int band_count = window.height / kSquare;
  // Each band's best keys are stored twice in a row, so that one unaligned load undoes its skew.
  alignas(64) Key bands[kWidth / kSquare][kRows][2 * kClassColumns];
  for (int band = 0; band < band_count; band++) {
    for (int row = 0; row < kRows; row++) {
      for (int x = 0; x < kClassColumns; x += lanes) {
        auto minimum = hn::Set(columns, INT32_MAX);
        for (int left = 0; left < window.width; left += kSquare) {
          const int y = (row - left / kSquare) & (kRows - 1);
          minimum = hn::Min(minimum, hn::Load(columns, keys.at[band][y] + left + x));
        }
        hn::Store(minimum, columns, bands[band][row] + x);
        hn::Store(minimum, columns, bands[band][row] + kClassColumns + x);
      }
    }
  }
  ClassKeys<kMatches> best;
  for (int row = 0; row < kRows; row++) {
    for (int x = 0; x < kClassColumns; x += lanes) {
      auto minimum = hn::Set(columns, INT32_MAX);
      for (int band = 0; band < band_count; band++) {
        const int first = kClassColumns - class_column(0, band * kSquare);
        minimum = hn::Min(minimum, hn::LoadU(columns, bands[band][row] + first + x));
      }
      hn::StoreU(minimum, columns, &best[row * kClassColumns + x]);
    }
  }
  return best;
}

// No two keys are equal, so a key's rank is the number of smaller keys.
template <size_t kCount>
std::array<uint32_t, kCount> sorted(const std::array<Key, kCount>& keys) {
  const Ints ints;
  std::array<int32_t, kCount> ranks;
  for (size_t first = 0; first < kCount; first += hn::Lanes(ints)) {
    const Vector own = hn::LoadU(ints, &keys[first]);
    Vector rank = hn::Zero(ints);
    for (const Key other : keys) {
      rank = hn::Sub(rank, hn::VecFromMask(ints, hn::Lt(hn::Set(ints, other), own)));
    }
    hn::StoreU(rank, ints, &ranks[first]);
  }
  std::array<uint32_t, kCount> result;
  for (size_t i = 0; i < kCount; i++) result[ranks[i]] = to_unsigned(keys[i]);
  return result;
}

template <int kWidth, int kMatches>
void match_in(const Layer& layer, int cell_x, int cell_y, const Guide& guide,
              CellMatches& matches) {
  Window<kWidth> window;
  window.x = layer.x.window_start(cell_x);
  window.y = layer.y.window_start(cell_y);
  window.width = round_up(layer.x.window_side, kSquare);
  window.height = round_up(layer.y.window_side, kSquare);
  load_window(layer, guide, window);

  std::array<int, kCellSide> xs;
  for (int i = 0; i < kCellSide; i++) xs[i] = layer.x.reference(cell_x * kCellSide + i);
  for (int row = 0; row < kCellSide; row++) {
    const int top = layer.y.reference(cell_y * kCellSide + row);
    References references;
    for (int y = 0; y < kBlock; y++) {
      for (int pair = 0, x = 0; pair < kPairs; pair++, x += 2) {
        for (int i = 0; i < kCellSide; i++) {
          references[y][pair][i] = std::bit_cast<int32_t>(guide.at(xs[i] + x, top + y));
        }
      }
    }
    RowKeys<kWidth, kMatches> keys[kCellSide];
    scan_window(window, references, keys);
    for (int i = 0; i < kCellSide; i++) {
      ClassKeys<kMatches> best = best_of_each_class(window, keys[i]);
      const int x = xs[i] - window.x;
      const int y = top - window.y;
      if (layer.window_contains(x, y)) {
        best[class_row(x, y, kMatches) * kClassColumns + class_column(x, y)] =
            to_signed(position_key(xs[i], top));
      }
      std::copy_n(sorted(best).begin(), kMatches, matches[row * kCellSide + i].begin());
    }
  }
}

void match(const Layer& layer, int cell_x, int cell_y, const Guide& guide, int group_size,
           CellMatches& matches) {
  constexpr int kNarrow = kKeySide / 2;
  const auto match_window = group_size > kFewMatches ? match_in<kKeySide, kManyMatches>
                            : std::max(layer.x.window_side, layer.y.window_side) > kNarrow
                                ? match_in<kKeySide, kFewMatches>
                                : match_in<kNarrow, kFewMatches>;
  match_window(layer, cell_x, cell_y, guide, matches);
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::cpu {

HWY_EXPORT(match);

void match_cell(const Layer& layer, int cell_x, int cell_y, const Guide& guide, int group_size,
                CellMatches& matches) {
  HWY_DYNAMIC_DISPATCH(match)(layer, cell_x, cell_y, guide, group_size, matches);
}

}  // namespace cudafilters::denoise::bm3d::cpu
#endif
