// A bundle is as many groups as are filtered at once. Each has one piece of every vector: 128 bits,
// or four neighbouring samples. No instruction set shuffles more cheaply than within such pieces.
#if defined(KERNELS_DENOISE_BM3D_CPU_BUNDLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELS_DENOISE_BM3D_CPU_BUNDLE_INL_H
#undef KERNELS_DENOISE_BM3D_CPU_BUNDLE_INL_H
#else
#define KERNELS_DENOISE_BM3D_CPU_BUNDLE_INL_H
#endif

#include <hwy/highway.h>

#include <array>

#include "kernels/denoise/bm3d/cpu/group_filter.h"
#include "kernels/denoise/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

using namespace denoise::HWY_NAMESPACE;

// Without vectors, a piece is one sample.
constexpr int kPiece = min(kLanes, 4);
constexpr int kBundle = kLanes / kPiece;
constexpr int kRowVectors = kBlock / kPiece;
constexpr int kBlockVectors = kBlock * kRowVectors;

// One block of each of the bundle's groups.
using Row = Vector[kRowVectors];
struct Slot {
  Row rows[kBlock];

  HWY_INLINE Vector& operator[](int i) { return rows[i / kRowVectors][i % kRowVectors]; }
};
using Slots = Slot[Method::kMaxGroupSize];

template <typename T>
using PerGroup = std::array<T, kBundle>;

// Vector `i` of a block's values, for every group.
HWY_INLINE Vector shared(const BlockValues& block, ptrdiff_t i) {
  return hn::LoadDup128(Floats(), &block.at[i * kPiece]);
}

HWY_INLINE Vector spread(const PerGroup<float>& values) {
  alignas(64) float lanes[kLanes];
  for (int i = 0; i < kLanes; i++) lanes[i] = values[i / kPiece];
  return hn::Load(Floats(), lanes);
}

HWY_INLINE PerGroup<float> totals(Vector values) {
  alignas(64) float lanes[kLanes];
  hn::Store(values, Floats(), lanes);
  PerGroup<float> sums{};
  for (int i = 0; i < kLanes; i++) sums[i / kPiece] += lanes[i];
  return sums;
}

// Turns two vectors of whole rows into one of their left halves and one of their right, or back.
template <typename Tag>
HWY_INLINE void swap_halves(hn::Vec<Tag> (&row)[kRowVectors]) {
  const auto left = OddEvenBlocks(SwapAdjacentBlocks(row[1]), row[0]);
  row[1] = OddEvenBlocks(row[1], SwapAdjacentBlocks(row[0]));
  row[0] = left;
}

// These move a row of each group's block between a tile and vectors. They are templates so that
// only one branch is compiled.
template <typename Tag = Floats>
HWY_INLINE void load_row(const float* tile, const PerGroup<size_t>& corners, Row& row) {
  const hn::Half<Tag> half;
  for (size_t i = 0; i < kRowVectors; i++) {
    if constexpr (hn::MaxLanes(Tag()) <= 4) {
      row[i] = hn::LoadU(Tag(), tile + corners[0] + i * kPiece);
    } else if constexpr (hn::MaxLanes(Tag()) == kBlock) {
      row[i] = hn::LoadU(Tag(), tile + corners[i]);
    } else {
      row[i] = Combine(Tag(), hn::LoadU(half, tile + corners[i + 2]),
                       hn::LoadU(half, tile + corners[i]));
    }
  }
  if constexpr (hn::MaxLanes(Tag()) > 4) swap_halves<Tag>(row);
}

template <typename Tag = Floats>
HWY_INLINE void add_row(Row& row, const PerGroup<size_t>& corners, float* tile) {
  const auto add = [](auto tag, auto values, float* to)
                       HWY_ATTR { hn::StoreU(hn::LoadU(tag, to) + values, tag, to); };
  const hn::Half<Tag> half;
  if constexpr (hn::MaxLanes(Tag()) > 4) swap_halves<Tag>(row);
  for (size_t i = 0; i < kRowVectors; i++) {
    if constexpr (hn::MaxLanes(Tag()) <= 4) {
      add(Tag(), row[i], tile + corners[0] + i * kPiece);
    } else if constexpr (hn::MaxLanes(Tag()) == kBlock) {
      add(Tag(), row[i], tile + corners[i]);
    } else {
      add(half, LowerHalf(half, row[i]), tile + corners[i]);
      add(half, UpperHalf(half, row[i]), tile + corners[i + 2]);
    }
  }
}

// Transposes each group's square of kPiece x kPiece values.
template <typename Tag = Floats>
HWY_INLINE void transpose([[maybe_unused]] hn::Vec<Tag>* rows) {
  if constexpr (hn::MaxLanes(Tag()) > 1) {
    const hn::Repartition<uint64_t, Tag> pairs;
    const std::array mixed = {hn::BitCast(pairs, InterleaveLower(Tag(), rows[0], rows[1])),
                              hn::BitCast(pairs, InterleaveLower(Tag(), rows[2], rows[3])),
                              hn::BitCast(pairs, InterleaveUpper(Tag(), rows[0], rows[1])),
                              hn::BitCast(pairs, InterleaveUpper(Tag(), rows[2], rows[3]))};
    for (int i = 0; i < 4; i += 2) {
      rows[i] = hn::BitCast(Tag(), InterleaveLower(pairs, mixed[i], mixed[i + 1]));
      rows[i + 1] = hn::BitCast(Tag(), InterleaveUpper(pairs, mixed[i], mixed[i + 1]));
    }
  }
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
