// Block matching for one cell. A lane is a candidate, and a multiply-add covers two of its pixels;
// several references and rows are in flight together, so that each load feeds many.
#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/bm3d/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bm3d/cpu/match.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::bm3d::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::CappedTag<int32_t, 16>;
using Vector = hn::Vec<Ints>;
constexpr int kPairs = kBlock / 2;
// Keys are kept with their top bit flipped: signed comparison is what every instruction set has.
using Key = int32_t;
constexpr Key to_signed(uint32_t key) { return static_cast<Key>(key ^ 1U << 31); }

struct Window {
  int x, y;
  // The guide pairs from each of a block's pair columns on, so that every load is aligned.
  alignas(64) int32_t pairs[kWindowPixels][kPairs][kWindow];
  alignas(64) Key keys[kWindow][kWindow];
};

// Rows of one patch that are kClassRows apart share their classes, so only the lesser key is kept.
struct alignas(64) RowKeys {
  Key at[kPatches][kClassRows][kWindow];
};
static_assert(kPatch == 2 * kClassRows);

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

void load_window(const LayerWork& layer, Window& window) {
  const Ints ints;
  const int lanes = static_cast<int>(hn::Lanes(ints));
  alignas(64) int32_t running[kWindowPixels + 1][kWindow] = {};
  for (int y = 0; y < kWindowPixels; y++) {
    for (int pair = 0, x = window.x; pair < kPairs; pair++, x += 2) {
      std::memcpy(window.pairs[y][pair], layer.guide_pairs[window.y + y] + x, sizeof(running[0]));
    }
    for (int x = 0; x < kWindow; x += lanes) {
      Vector energy = hn::Load(ints, running[y] + x);
      for (const int32_t* pairs : window.pairs[y]) {
        energy = add_dot(energy, hn::Load(ints, pairs + x), hn::Load(ints, pairs + x));
      }
      hn::Store(energy, ints, running[y + 1] + x);
    }
  }
  const int columns = layer.x.positions() - window.x;
  const int rows = layer.y.positions() - window.y;
  for (int y = 0; y < kWindow; y++) {
    const int columns_inside = y < rows ? columns : 0;
    for (int x = 0; x < kWindow; x++) {
      window.keys[y][x] = to_signed(candidate_key(running[y + kBlock][x] - running[y][x],
                                                  window.x + x, window.y + y, x < columns_inside));
    }
  }
}

// A row of the cell's reference blocks, as pairs of samples.
using References = int32_t[kBlock][kPairs][kCellSide];

// Ranks a vector of candidates from (x, top) on, and those kClassRows below them.
HWY_INLINE void rank_candidates(const Window& window, const References& references, int x, int top,
                                RowKeys (&keys)[kCellSide]) {
  const Ints ints;
  Vector upper[kCellSide];
  Vector lower[kCellSide];
  for (int i = 0; i < kCellSide; i++) upper[i] = lower[i] = hn::Zero(ints);
#pragma GCC unroll 1
  for (int y = 0; y < kBlock; y++) {
#pragma GCC unroll 1
    for (int pair = 0; pair < kPairs; pair++) {
      const Vector above = hn::Load(ints, window.pairs[top + y][pair] + x);
      const Vector below = hn::Load(ints, window.pairs[top + kClassRows + y][pair] + x);
      for (int i = 0; i < kCellSide; i++) {
        const Vector reference = hn::Set(ints, references[y][pair][i]);
        upper[i] = add_dot(upper[i], above, reference);
        lower[i] = add_dot(lower[i], below, reference);
      }
    }
  }
  const auto key = [&](Vector correlation, int y) HWY_ATTR {
    static_assert(kKeyPerCorrelation == -(1 << (kPositionBits + 1)));
    return hn::Sub(hn::Load(ints, window.keys[y] + x),
                   hn::ShiftLeft<kPositionBits + 1>(correlation));
  };
  for (int i = 0; i < kCellSide; i++) {
    hn::Store(hn::Min(key(upper[i], top), key(lower[i], top + kClassRows)), ints,
              keys[i].at[top / kPatch][top % kPatch] + x);
  }
}

void scan_window(const Window& window, const References& references, RowKeys (&keys)[kCellSide]) {
  for (int band = 0; band < kWindow; band += kPatch) {
    for (int top = band; top < band + kClassRows; top++) {
      for (int x = 0; x < kWindow; x += static_cast<int>(hn::Lanes(Ints()))) {
        rank_candidates(window, references, x, top, keys);
      }
    }
  }
}

struct alignas(64) ClassKeys {
  Key at[kClassRows][kClassColumns];
};

ClassKeys best_of_each_class(const RowKeys& keys) {
  const hn::CappedTag<Key, kClassColumns> columns;
  const int lanes = static_cast<int>(hn::Lanes(columns));
  // Each band's winners twice in a row, so that one load can undo its skew.
  alignas(64) Key bands[kPatches][kClassRows][2 * kClassColumns];
  for (int band = 0; band < kPatches; band++) {
    for (int row = 0; row < kClassRows; row++) {
      for (int x = 0; x < kClassColumns; x += lanes) {
        auto least = hn::Set(columns, INT32_MAX);
        for (int left = 0; left < kWindow; left += kPatch) {
          const int y = (row + kClassRows - class_row(left, 0)) % kClassRows;
          least = hn::Min(least, hn::Load(columns, keys.at[band][y] + left + x));
        }
        hn::Store(least, columns, bands[band][row] + x);
        hn::Store(least, columns, bands[band][row] + kClassColumns + x);
      }
    }
  }
  ClassKeys best;
  for (int row = 0; row < kClassRows; row++) {
    for (int x = 0; x < kClassColumns; x += lanes) {
      auto least = hn::Set(columns, INT32_MAX);
      for (int band = 0; band < kPatches; band++) {
        const int first = kClassColumns - class_column(0, band * kPatch);
        least = hn::Min(least, hn::LoadU(columns, bands[band][row] + first + x));
      }
      hn::Store(least, columns, best.at[row] + x);
    }
  }
  return best;
}

// Keys differ, so the number of lesser keys is a key's place.
void select_group(const ClassKeys& best, const Window& window, Group& group) {
  const Ints ints;
  const auto keys = std::bit_cast<std::array<Key, kClasses>>(best);
  std::array<int32_t, kClasses> places;
  for (size_t first = 0; first < kClasses; first += hn::Lanes(ints)) {
    const Vector own = hn::LoadU(ints, &keys[first]);
    Vector place = hn::Zero(ints);
    for (const Key other : keys) {
      place = hn::Sub(place, hn::VecFromMask(ints, hn::Lt(hn::Set(ints, other), own)));
    }
    hn::StoreU(place, ints, &places[first]);
  }
  std::array<Key, kClasses> sorted;
  for (int i = 0; i < kClasses; i++) sorted[places[i]] = keys[i];
  for (int i = 0; i < kGroup; i++) group.blocks[i] = key_offset(sorted[i], window.x, window.y);
}

void match(LayerWork& layer, int cell_x, int cell_y) {
  Window window;
  window.x = layer.x.window(cell_x);
  window.y = layer.y.window(cell_y);
  load_window(layer, window);

  Group* group = layer.groups[cell_y * layer.x.cells + cell_x];
  std::array<int, kCellSide> xs;
  for (int i = 0; i < kCellSide; i++) xs[i] = layer.x.reference(cell_x * kCellSide + i) - window.x;
  for (int row = 0; row < kCellSide; row++) {
    const int top = layer.y.reference(cell_y * kCellSide + row) - window.y;
    References references;
    for (int y = 0; y < kBlock; y++) {
      for (int pair = 0; pair < kPairs; pair++) {
        for (int i = 0; i < kCellSide; i++)
          references[y][pair][i] = window.pairs[top + y][pair][xs[i]];
      }
    }
    RowKeys keys[kCellSide];
    scan_window(window, references, keys);
    for (int i = 0; i < kCellSide; i++) {
      ClassKeys best = best_of_each_class(keys[i]);
      best.at[class_row(xs[i], top)][class_column(xs[i], top)] =
          to_signed(position_key(window.x + xs[i], window.y + top));
      select_group(best, window, *group++);
    }
  }
}

}  // namespace cudafilters::bm3d::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::bm3d::host {

HWY_EXPORT(match);

void match_cell(LayerWork& layer, int cell_x, int cell_y) {
  HWY_DYNAMIC_DISPATCH(match)(layer, cell_x, cell_y);
}

}  // namespace cudafilters::bm3d::host
#endif
