// Where the reference blocks lie, and where each looks for its matches.
//
// Reference blocks form cells of 4x4. A cell shares one search window, which makes matching a
// matrix product: 16 references against every candidate. The candidates are divided into classes by
// their position. Only the best of each class competes for a place in the group, so no heap is
// needed.
#pragma once

#include <cstdint>

#include "kernels/denoise/planes.h"

namespace cudafilters::denoise::bm3d {

constexpr int kCellSide = 4;
constexpr int kCellBlocks = kCellSide * kCellSide;
// Candidate positions on a side of a search window. A window must fit in 64 KB of shared memory,
// which cuda/tiling.h checks.
constexpr int kMaxWindow = 56;

// Matching finds 16 blocks or 32, among twice as many classes. A smaller group takes the nearest.
constexpr int kFewMatches = 16;
constexpr int kManyMatches = 32;
HOST_DEVICE constexpr int match_count(int group_size) { return max(group_size, kFewMatches); }

constexpr int kClassColumns = 8;
HOST_DEVICE constexpr int class_rows(int matches) { return 2 * matches / kClassColumns; }
// The pattern of classes is shifted from each square of 8x8 positions to the next. Otherwise all
// the good candidates along a vertical or horizontal edge would be in the same few classes.
constexpr int kSquare = 8;
constexpr int kColumnSkew = 2;

HOST_DEVICE constexpr int class_column(int x, int y) {
  return (x + y / kSquare * kColumnSkew) % kClassColumns;
}
HOST_DEVICE constexpr int class_row(int x, int y, int matches) {
  return (y + x / kSquare) % class_rows(matches);
}

// The smallest plane with enough candidates to fill a group: 4x4 positions, or 6x6.
constexpr int min_side_for(int matches) { return kBlock - 1 + (matches == kFewMatches ? 4 : 6); }

// The side of a search area that gives each reference of the cell this radius.
constexpr int area_for_radius(int radius, int step) {
  return max(kSquare, round_up((kCellSide - 1) * step + 2 * radius + 2, 2));
}

// One dimension of a layer.
struct Axis {
  int size = 0;   // in samples
  int step = 0;   // between reference blocks
  int shift = 0;  // of every reference block but the first
  int references = 0;
  int cells = 0;
  int area = 0;  // positions that a cell searches; it is even
  // The part of the area that is searched in one step. In a tiled plan that is all of it.
  int window_shift = 0;
  int window_side = 0;

  Axis() = default;
  constexpr Axis(int size, int step, int wanted_area)
      : size(size),
        step(step),
        references(ceil_div(size - kBlock, step) + 1),
        cells(ceil_div(references, kCellSide)),
        area(min(wanted_area, max(kMaxWindow, round_up(positions(), 2)))),
        window_side(min(area, kMaxWindow)) {}

  // Positions at which a block fits.
  [[nodiscard]] HOST_DEVICE constexpr int positions() const { return size - kBlock + 1; }

  [[nodiscard]] HOST_DEVICE constexpr int reference(int index) const {
    return min(index * step + (index > 0 ? shift : 0), size - kBlock);
  }

  // Odd references other than the last are spare: at a step of up to half a block, the rest still
  // cover the picture.
  [[nodiscard]] HOST_DEVICE constexpr bool is_spare(int index) const {
    return index % 2 == 1 && index + 1 < references;
  }

  // The area is centred on the cell, and moved inside the picture. It starts at an even position,
  // so that candidates load in aligned pairs, and may therefore end past positions().
  [[nodiscard]] HOST_DEVICE constexpr int window_start(int cell) const {
    const int margin = (area - (kCellSide - 1) * step) / 2 & ~1;
    const int last = (positions() - area + 1) & ~1;
    return max(0, min(cell * kCellSide * step - margin, last)) + window_shift;
  }

  // The most pixels that the search windows of `count` neighbouring cells span.
  [[nodiscard]] HOST_DEVICE constexpr int extent(int count) const {
    return (count - 1) * kCellSide * step + window_side + kBlock - 1;
  }
};

// Candidates are ranked by one unsigned key, with half the distance in its high bits and the
// position in its low bits. The guide has only 7 bits so that both fit. In |reference -
// candidate|^2 the reference's own energy is the same for all candidates, and is left out:
//
//   key = candidate_key() + correlation * kKeyPerCorrelation
constexpr int kGuideMagnitude = 64;
constexpr int kMaxEnergy = kBlockSize * kGuideMagnitude * kGuideMagnitude;
constexpr int kKeySide = 64;
constexpr int kPositionBits = 12;
constexpr int kKeyPerCorrelation = -(1 << kPositionBits);
constexpr uint32_t kOutsideKey = 1U << 31;
static_assert(kKeySide >= kMaxWindow && kKeySide * kKeySide == 1 << kPositionBits);
// The greatest key is that of a block of -64 for a reference of 63.
static_assert((kMaxEnergy + kBlockSize * kGuideMagnitude * (kGuideMagnitude - 1) + 2U)
                  << kPositionBits <
              kOutsideKey);

// The reference block takes this as its whole key, which ranks it before every other candidate.
HOST_DEVICE constexpr uint32_t position_key(int x, int y) {
  return static_cast<uint32_t>(y) % kKeySide * kKeySide + static_cast<uint32_t>(x) % kKeySide;
}

HOST_DEVICE constexpr uint32_t candidate_key(int energy, int x, int y, bool inside) {
  return (((energy >> 1) + kMaxEnergy / 2 + 1) << kPositionBits) + position_key(x, y) +
         (inside ? 0 : kOutsideKey);
}

// A block's position in its search window. A group lists its reference block first, and then the
// others from the nearest to the farthest.
struct alignas(2) Offset {
  uint8_t x, y;
};

HOST_DEVICE constexpr Offset key_offset(uint32_t key, int window_x, int window_y) {
  return {static_cast<uint8_t>((key - window_x) % kKeySide),
          static_cast<uint8_t>((key / kKeySide - window_y) % kKeySide)};
}

}  // namespace cudafilters::denoise::bm3d
