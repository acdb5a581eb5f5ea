// Where reference blocks lie, and where they look for their like.
//
// Reference blocks form cells of 4x4. A cell shares one search window, which makes matching a
// matrix product: 16 references against 1,024 candidates. The window's candidates fall into 32
// classes; the best of each class competes for a place in the group, so that no heap is needed.
#pragma once

#include <cstdint>

#include "kernels/portable.h"

namespace cudafilters::bm3d {

constexpr int kBlock = 8;
constexpr int kGroup = 16;
constexpr int kCellSide = 4;
constexpr int kCellBlocks = kCellSide * kCellSide;
constexpr int kWindow = 32;                          // candidate positions on a side
constexpr int kWindowPixels = kWindow + kBlock - 1;  // pixels that they cover
constexpr int kMinStep = 4;

constexpr int kClassColumns = 8;
constexpr int kClassRows = 4;
constexpr int kClasses = kClassColumns * kClassRows;
// Each 8x8 patch of a window shifts the pattern of classes, so that the candidates along an
// upright or level edge do not crowd each other out.
constexpr int kPatch = 8;
constexpr int kPatches = kWindow / kPatch;
constexpr int kColumnSkew = 2;

HOST_DEVICE constexpr int class_column(int x, int y) {
  return (x + y / kPatch * kColumnSkew) % kClassColumns;
}
HOST_DEVICE constexpr int class_row(int x, int y) { return (y + x / kPatch) % kClassRows; }

// Smaller pictures are mirrored out to this, which has a group's worth of classes.
constexpr int kMinSide = kBlock + kClassRows - 1;
static_assert(kClassRows * kClassRows >= kGroup);

// One dimension of a layer.
struct Axis {
  int samples = 0;  // in the picture
  int size = 0;     // once mirrored out to kMinSide
  int step = 0;     // between reference blocks
  int references = 0;
  int cells = 0;

  Axis() = default;
  constexpr Axis(int samples, int step)
      : samples(samples),
        size(greater(samples, kMinSide)),
        step(step),
        references(ceil_div(size - kBlock, step) + 1),
        cells(ceil_div(references, kCellSide)) {}

  // Positions at which a block fits.
  [[nodiscard]] HOST_DEVICE constexpr int positions() const { return size - kBlock + 1; }

  [[nodiscard]] HOST_DEVICE constexpr int reference(int index) const {
    return lesser(index * step, size - kBlock);
  }

  // The window's first position: centred on the cell, moved inside the picture, and even so that
  // candidates load in aligned pairs. It may therefore end past positions().
  [[nodiscard]] HOST_DEVICE constexpr int window(int cell) const {
    const int margin = (kWindow - (kCellSide - 1) * step) / 2 & ~1;
    const int last = (positions() - kWindow + 1) & ~1;
    return greater(0, lesser(cell * kCellSide * step - margin, last));
  }

  // Pixels from the first window's start to the last one's end, at most, over `count` cells.
  [[nodiscard]] HOST_DEVICE constexpr int extent(int count) const {
    return (count - 1) * kCellSide * step + kWindowPixels;
  }
};

// A block's position in its cell's window.
struct alignas(2) Offset {
  uint8_t x, y;
};

// The reference block, then the others by distance.
struct alignas(16) Group {
  Offset blocks[kGroup];
};

// Candidates are ranked by one unsigned key: distance above, position below. Matching sees 7-bit
// samples so that both fit. Of |reference - candidate|^2, the reference's own energy is the same
// for all and is left out: key = candidate_key() + correlation * kKeyPerCorrelation.
constexpr int kGuideMagnitude = 64;
constexpr int kMaxEnergy = kBlock * kBlock * kGuideMagnitude * kGuideMagnitude;
constexpr int kPositionBits = 10;
constexpr int kKeyPerCorrelation = -(2 << kPositionBits);
constexpr uint32_t kOutsideKey = 1U << 31;
static_assert(kWindow * kWindow == 1 << kPositionBits);
static_assert((4U * kMaxEnergy + 2) << kPositionBits < kOutsideKey);

// Alone, this is the reference block's key: below all others.
HOST_DEVICE constexpr uint32_t position_key(int x, int y) {
  return static_cast<uint32_t>(y) % kWindow * kWindow + static_cast<uint32_t>(x) % kWindow;
}

HOST_DEVICE constexpr uint32_t candidate_key(int energy, int x, int y, bool inside) {
  return ((energy + kMaxEnergy + 1) << kPositionBits) + position_key(x, y) +
         (inside ? 0 : kOutsideKey);
}

HOST_DEVICE constexpr Offset key_offset(uint32_t key, int window_x, int window_y) {
  return {static_cast<uint8_t>((key - window_x) % kWindow),
          static_cast<uint8_t>((key / kWindow - window_y) % kWindow)};
}

}  // namespace cudafilters::bm3d
