// Block matching for one cell. A lane is a candidate, and a multiply-add covers two of its pixels;
// several references and rows are in flight together, so that each load feeds many.
#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/denoise/bm3d/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/match.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::CappedTag<int32_t, 16>;
using Vector = hn::Vec<Ints>;
constexpr int kPairs = kBlock / 2;
// Keys are kept with their top bit flipped: signed comparison is what every instruction set has.
using Key = int32_t;
constexpr Key to_signed(uint32_t key) { return static_cast<Key>(key ^ 1U << 31); }
constexpr uint32_t to_unsigned(Key key) { return static_cast<uint32_t>(key) ^ 1U << 31; }

// Compiled for two widths, so that the presets' windows fit in the L1 cache.
template <int kWidth>
struct Window {
  int x, y;
  int width, height;  // in whole patches
  // The guide pairs from each of a block's pair columns on, so that every load is aligned.
  alignas(64) int32_t pairs[kWidth + kBlock - 1][kPairs][kWidth];
  alignas(64) Key keys[kWidth][kWidth];
};

// Rows of one patch that are kRowGap apart are ranked together. With few matches they share their
// classes, so only the lesser key is kept.
constexpr int kRowGap = kPatch / 2;
static_assert(class_rows(kFewMatches) == kRowGap && class_rows(kManyMatches) == kPatch);

template <int kWidth, int kMatches>
struct alignas(64) RowKeys {
  Key at[kWidth / kPatch][class_rows(kMatches)][kWidth];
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
void load_window(const LayerWork& layer, Window<kWidth>& window) {
  const Ints ints;
  const int lanes = static_cast<int>(hn::Lanes(ints));
  alignas(64) int32_t running[kWidth + kBlock][kWidth];
  std::fill_n(running[0], kWidth, 0);
  for (int y = 0; y < window.height + kBlock - 1; y++) {
    for (int pair = 0, x = window.x; pair < kPairs; pair++, x += 2) {
      std::memcpy(window.pairs[y][pair], layer.guide_pairs[window.y + y] + x, sizeof(running[0]));
    }
    for (int x = 0; x < kWidth; x += lanes) {
      Vector energy = hn::Load(ints, running[y] + x);
      for (const int32_t* pairs : window.pairs[y]) {
        energy = add_dot(energy, hn::Load(ints, pairs + x), hn::Load(ints, pairs + x));
      }
      hn::Store(energy, ints, running[y + 1] + x);
    }
  }
  const int columns = std::min(layer.x.side, layer.x.positions() - window.x);
  const int rows = std::min(layer.y.side, layer.y.positions() - window.y);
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
    auto& rows = keys[i].at[top / kPatch];
    Vector above = key(upper[i], top);
    const Vector below = key(lower[i], top + kRowGap);
    if constexpr (kMatches == kFewMatches) {
      above = hn::Min(above, below);
    } else {
      hn::Store(below, ints, rows[top % kPatch + kRowGap] + x);
    }
    hn::Store(above, ints, rows[top % kPatch] + x);
  }
}

template <int kWidth, int kMatches>
void scan_window(const Window<kWidth>& window, const References& references,
                 RowKeys<kWidth, kMatches> (&keys)[kCellSide]) {
  for (int band = 0; band < window.height; band += kPatch) {
    for (int top = band; top < band + kRowGap; top++) {
      for (int x = 0; x < window.width; x += static_cast<int>(hn::Lanes(Ints()))) {
        rank_candidates(window, references, x, top, keys);
      }
    }
  }
}

// Row by row.
template <int kMatches>
using ClassKeys = std::array<Key, size_t{2} * kMatches>;

template <int kWidth, int kMatches>
ClassKeys<kMatches> best_of_each_class(const Window<kWidth>& window,
                                       const RowKeys<kWidth, kMatches>& keys) {
  constexpr int kRows = class_rows(kMatches);
  const hn::CappedTag<Key, kClassColumns> columns;
  const int lanes = static_cast<int>(hn::Lanes(columns));
  const int band_count = window.height / kPatch;
  // Each band's winners twice in a row, so that one load can undo its skew.
  alignas(64) Key bands[kWidth / kPatch][kRows][2 * kClassColumns];
  for (int band = 0; band < band_count; band++) {
    for (int row = 0; row < kRows; row++) {
      for (int x = 0; x < kClassColumns; x += lanes) {
        auto least = hn::Set(columns, INT32_MAX);
        for (int left = 0; left < window.width; left += kPatch) {
          const int y = (row - left / kPatch) & (kRows - 1);
          least = hn::Min(least, hn::Load(columns, keys.at[band][y] + left + x));
        }
        hn::Store(least, columns, bands[band][row] + x);
        hn::Store(least, columns, bands[band][row] + kClassColumns + x);
      }
    }
  }
  ClassKeys<kMatches> best;
  for (int row = 0; row < kRows; row++) {
    for (int x = 0; x < kClassColumns; x += lanes) {
      auto least = hn::Set(columns, INT32_MAX);
      for (int band = 0; band < band_count; band++) {
        const int first = kClassColumns - class_column(0, band * kPatch);
        least = hn::Min(least, hn::LoadU(columns, bands[band][row] + first + x));
      }
      hn::StoreU(least, columns, &best[row * kClassColumns + x]);
    }
  }
  return best;
}

// Keys differ, so the number of lesser keys is a key's place.
template <size_t kCount>
std::array<uint32_t, kCount> sorted(const std::array<Key, kCount>& keys) {
  const Ints ints;
  std::array<int32_t, kCount> places;
  for (size_t first = 0; first < kCount; first += hn::Lanes(ints)) {
    const Vector own = hn::LoadU(ints, &keys[first]);
    Vector place = hn::Zero(ints);
    for (const Key other : keys) {
      place = hn::Sub(place, hn::VecFromMask(ints, hn::Lt(hn::Set(ints, other), own)));
    }
    hn::StoreU(place, ints, &places[first]);
  }
  std::array<uint32_t, kCount> result;
  for (size_t i = 0; i < kCount; i++) result[places[i]] = to_unsigned(keys[i]);
  return result;
}

void store_group(LayerWork& layer, const Plan& plan, int group, const uint32_t* keys, int window_x,
                 int window_y) {
  if (plan.is_far) {
    merge_window(keys, window_x, window_y, layer.far_groups[group], plan.group_size,
                 layer.is_first_window());
    return;
  }
  Offset* offsets = layer.near_groups[group];
  for (int i = 0; i < plan.group_size; i++) offsets[i] = key_offset(keys[i], window_x, window_y);
}

template <int kWidth, int kMatches>
void match_in(LayerWork& layer, const Plan& plan, int cell_x, int cell_y) {
  Window<kWidth> window;
  window.x = layer.x.window(cell_x);
  window.y = layer.y.window(cell_y);
  window.width = round_up(layer.x.side, kPatch);
  window.height = round_up(layer.y.side, kPatch);
  load_window(layer, window);

  int group = layer.first_group(cell_x, cell_y);
  std::array<int, kCellSide> xs;
  for (int i = 0; i < kCellSide; i++) xs[i] = layer.x.reference(cell_x * kCellSide + i);
  for (int row = 0; row < kCellSide; row++) {
    const int top = layer.y.reference(cell_y * kCellSide + row);
    References references;
    for (int y = 0; y < kBlock; y++) {
      for (int pair = 0, x = 0; pair < kPairs; pair++, x += 2) {
        for (int i = 0; i < kCellSide; i++) {
          references[y][pair][i] = std::bit_cast<int32_t>(layer.guide_pairs[top + y][xs[i] + x]);
        }
      }
    }
    RowKeys<kWidth, kMatches> keys[kCellSide];
    scan_window(window, references, keys);
    for (int i = 0; i < kCellSide; i++) {
      ClassKeys<kMatches> best = best_of_each_class(window, keys[i]);
      const int x = xs[i] - window.x;
      const int y = top - window.y;
      if (layer.window_holds(x, y)) {
        best[class_row(x, y, kMatches) * kClassColumns + class_column(x, y)] =
            to_signed(position_key(xs[i], top));
      }
      store_group(layer, plan, group++, sorted(best).data(), window.x, window.y);
    }
  }
}

void match(LayerWork& layer, const Plan& plan, int cell_x, int cell_y) {
  constexpr int kNarrow = kKeySide / 2;
  const auto match_window = plan.group_size > kFewMatches ? match_in<kKeySide, kManyMatches>
                            : std::max(layer.x.side, layer.y.side) > kNarrow
                                ? match_in<kKeySide, kFewMatches>
                                : match_in<kNarrow, kFewMatches>;
  match_window(layer, plan, cell_x, cell_y);
}

}  // namespace cudafilters::denoise::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::host {

HWY_EXPORT(match);

void match_cell(LayerWork& layer, const Plan& plan, int cell_x, int cell_y) {
  HWY_DYNAMIC_DISPATCH(match)(layer, plan, cell_x, cell_y);
}

}  // namespace cudafilters::denoise::host
#endif
