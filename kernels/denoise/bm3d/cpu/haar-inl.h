// The Haar transform across a group, which is taken as its blocks are read from a tile, and undone
// as they are added to one. It is not normalised: a slot is the sum or the difference of the blocks
// that it covers.
#if defined(KERNELS_DENOISE_BM3D_CPU_HAAR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELS_DENOISE_BM3D_CPU_HAAR_INL_H
#undef KERNELS_DENOISE_BM3D_CPU_HAAR_INL_H
#else
#define KERNELS_DENOISE_BM3D_CPU_HAAR_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/bases-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

// The number of blocks that a slot covers.
constexpr int covered_blocks(int slot, int group_size) {
  return slot == 0 ? group_size : 2 * (slot & -slot);
}

// The two finest levels are taken in registers, on this many blocks at a time.
constexpr int kQuad = 4;
static_assert(kQuad == Method::kMinGroupSize);

HWY_INLINE PerGroup<size_t> corners_of(const Group* groups, int block) {
  PerGroup<size_t> corners;
  for (int i = 0; i < kBundle; i++) corners[i] = groups[i].corners[block];
  return corners;
}

template <bool kHasDetails>
HWY_INLINE void gather_quad(const float* tile, const Group* groups, int first, Slots& slots) {
  PerGroup<size_t> corners[kQuad];
  for (int i = 0; i < kQuad; i++) corners[i] = corners_of(groups, first + i);
#pragma GCC unroll 1
  for (int y = 0; y < kBlock; y++, tile += TileScratch::kPitch) {
    Row rows[kQuad];
    for (int i = 0; i < kQuad; i++) load_row(tile, corners[i], rows[i]);
    for (int x = 0; x < kRowVectors; x++) {
      Vector values[kQuad];
      butterfly(rows[0][x], rows[1][x], values[0], values[1]);
      butterfly(rows[2][x], rows[3][x], values[2], values[3]);
      butterfly(values[0], values[2], values[0], values[2]);
      for (int i = 0; i < (kHasDetails ? kQuad : 1); i++) slots[first + i].rows[y][x] = values[i];
    }
  }
}

// Only the first `wanted` slots are valid afterwards.
HWY_NOINLINE inline void gather(const float* tile, const Group* groups, int size, int wanted,
                                Slots& slots) {
  for (int first = 0; first < size; first += kQuad) {
    if (first + 1 < wanted) {
      gather_quad<true>(tile, groups, first, slots);
    } else {
      gather_quad<false>(tile, groups, first, slots);
    }
  }
  for (int gap = kQuad; gap < size; gap *= 2) {
    for (int first = 0; first < size; first += 2 * gap) {
      Slot& sum = slots[first];
      Slot& difference = slots[first + gap];
      for (int i = 0; i < kBlockVectors; i++)
        butterfly(sum[i], difference[i], sum[i], difference[i]);
    }
  }
}

// Undoes the levels above the quads, as far as the first `wanted` blocks need. Each level leaves
// twice the sum of the blocks that a slot covers, so the next one's differences count double.
inline void undo_coarse_levels(int size, int wanted, Slots& slots) {
  float factor = 1;
  for (int gap = size / 2; gap >= kQuad; gap /= 2, factor *= 2) {
    for (int first = 0; first < wanted; first += 2 * gap) {
      for (int i = 0; i < kBlockVectors; i++) {
        const Vector sum = slots[first][i];
        slots[first][i] = plus(sum, slots[first + gap][i], factor);
        slots[first + gap][i] = minus(sum, slots[first + gap][i], factor);
      }
    }
  }
}

// Undoes the other levels, and adds the first `wanted` blocks to the tile, times the Kaiser window
// and their group's weight.
HWY_NOINLINE inline void scatter(const Slots& slots, const Group* groups, int size, int wanted,
                                 Vector weights, float* tile) {
  const float factor = static_cast<float>(size) / kQuad;
  constexpr tuning::KaiserWindow kKaiser{};
  Slot window;
  for (size_t x = 0; x < kRowVectors; x++) {
    const Vector across = hn::LoadDup128(Floats(), &kKaiser.at[x * kPiece]) * weights *
                          splat(1 / static_cast<float>(size));
    for (int y = 0; y < kBlock; y++) window.rows[y][x] = across * splat(kKaiser.at[y]);
  }
  // Blocks often overlap, so each is added whole. Its loads then seldom wait for another's stores.
  for (int block = 0; block < wanted; block++) {
    const PerGroup<size_t> corners = corners_of(groups, block);
    const Slot* quad = slots + (block & -kQuad);
    const float coarse = (block & 2) == 0 ? factor : -factor;
    const float fine = (block & 1) == 0 ? 2 * factor : -2 * factor;
    UNROLL
    for (ptrdiff_t y = 0; y < kBlock; y++) {
      Row row;
      for (int x = 0; x < kRowVectors; x++) {
        const Vector sum = plus(quad[0].rows[y][x], quad[2].rows[y][x], coarse);
        row[x] = plus(sum, slots[block | 1].rows[y][x], fine) * window.rows[y][x];
      }
      add_row(row, corners, tile + y * TileScratch::kPitch);
    }
  }
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
