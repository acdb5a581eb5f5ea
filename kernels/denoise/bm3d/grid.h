// Where reference blocks lie, and where they look for their like.
//
// Reference blocks form cells of 4x4. A cell shares one search area, which makes matching a matrix
// product: 16 references against every candidate. A large area is searched one window at a time.
// A window's candidates fall into classes; the best of each class competes for a place in the
// group, so that no heap is needed.
#pragma once

#include <cstdint>

#include "kernels/core/image.h"
#include "kernels/core/portable.h"

namespace cudafilters::denoise {

constexpr int kBlock = 8;
constexpr int kBlockSize = kBlock * kBlock;
constexpr int kCellSide = 4;
constexpr int kCellBlocks = kCellSide * kCellSide;
// Candidate positions on a side: the most that can be filtered in 64 KB of shared memory.
constexpr int kMaxWindow = 56;

// Matching finds 16 blocks or 32, among twice as many classes. A smaller group takes the first.
constexpr int kFewMatches = 16;
constexpr int kManyMatches = 32;
HOST_DEVICE constexpr int match_count(int group_size) { return max(group_size, kFewMatches); }

constexpr int kClassColumns = 8;
HOST_DEVICE constexpr int class_rows(int matches) { return 2 * matches / kClassColumns; }
// Each 8x8 patch of a window shifts the pattern of classes, so that the candidates along an
// upright or level edge do not crowd each other out.
constexpr int kPatch = 8;
constexpr int kColumnSkew = 2;

HOST_DEVICE constexpr int class_column(int x, int y) {
  return (x + y / kPatch * kColumnSkew) % kClassColumns;
}
HOST_DEVICE constexpr int class_row(int x, int y, int matches) {
  return (y + x / kPatch) % class_rows(matches);
}

// Smaller pictures are mirrored out to this, where 4x4 or 6x6 classes have a candidate.
constexpr int min_side(int matches) { return kBlock - 1 + (matches == kFewMatches ? 4 : 6); }

// The side of a search area that gives each reference of the cell this radius.
constexpr int area_for_radius(int radius, int step) {
  return max(kPatch, round_up((kCellSide - 1) * step + 2 * radius + 2, 2));
}

// One dimension of a layer.
struct Axis {
  int size = 0;  // in samples
  int step = 0;  // between reference blocks
  int references = 0;
  int cells = 0;
  int area = 0;  // positions that a cell searches; even
  // The current window, within the area.
  int shift = 0;
  int side = 0;

  Axis() = default;
  constexpr Axis(int size, int step, int wanted_area)
      : size(size),
        step(step),
        references(ceil_div(size - kBlock, step) + 1),
        cells(ceil_div(references, kCellSide)),
        area(min(wanted_area, max(kMaxWindow, round_up(positions(), 2)))),
        side(min(area, kMaxWindow)) {}

  // Positions at which a block fits.
  [[nodiscard]] HOST_DEVICE constexpr int positions() const { return size - kBlock + 1; }

  [[nodiscard]] HOST_DEVICE constexpr int reference(int index) const {
    return min(index * step, size - kBlock);
  }

  [[nodiscard]] constexpr int windows() const { return ceil_div(area, kMaxWindow); }
  constexpr void select_window(int index) {
    shift = index * kMaxWindow;
    side = min(area - shift, kMaxWindow);
  }

  // The current window's first position. The area is centred on the cell, moved inside the picture,
  // and starts even so that candidates load in aligned pairs. It may therefore end past
  // positions().
  [[nodiscard]] HOST_DEVICE constexpr int window(int cell) const {
    const int margin = (area - (kCellSide - 1) * step) / 2 & ~1;
    const int last = (positions() - area + 1) & ~1;
    return max(0, min(cell * kCellSide * step - margin, last)) + shift;
  }

  // Pixels from the first window's start to the last one's end, at most, over `count` cells.
  [[nodiscard]] HOST_DEVICE constexpr int extent(int count) const {
    return (count - 1) * kCellSide * step + side + kBlock - 1;
  }
};

// Candidates are ranked by one unsigned key: half the distance above, position below. Matching sees
// 7-bit samples so that both fit. Of |reference - candidate|^2, the reference's own energy is the
// same for all and is left out: key = candidate_key() + correlation * kKeyPerCorrelation.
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

// Alone, this is the reference block's key: below all others.
HOST_DEVICE constexpr uint32_t position_key(int x, int y) {
  return static_cast<uint32_t>(y) % kKeySide * kKeySide + static_cast<uint32_t>(x) % kKeySide;
}

HOST_DEVICE constexpr uint32_t candidate_key(int energy, int x, int y, bool inside) {
  return (((energy >> 1) + kMaxEnergy / 2 + 1) << kPositionBits) + position_key(x, y) +
         (inside ? 0 : kOutsideKey);
}

// A group lists its reference block, then the others by distance. Where one window covers the area,
// a block is its position in that window.
struct alignas(2) Offset {
  uint8_t x, y;
};

HOST_DEVICE constexpr Offset key_offset(uint32_t key, int window_x, int window_y) {
  return {static_cast<uint8_t>((key - window_x) % kKeySide),
          static_cast<uint8_t>((key / kKeySide - window_y) % kKeySide)};
}

// Otherwise it is its position in the frame, and keeps its distance for the windows to come.
struct alignas(8) FarBlock {
  uint16_t x, y;
  uint32_t distance;
};
static_assert(kMaxImageSide <= UINT16_MAX);

// Lets the best keys of one window, in order, into a group. Of equally near blocks, the earlier
// window's stay.
HOST_DEVICE inline void merge_window(const uint32_t* keys, int window_x, int window_y,
                                     FarBlock* group, int size, bool is_first) {
  for (int i = 0; i < size; i++) {
    const uint32_t distance = keys[i] >> kPositionBits;
    if (!is_first && distance >= group[size - 1].distance) return;
    int place = is_first ? i : size - 1;
    for (; place > i && group[place - 1].distance > distance; place--) {
      group[place] = group[place - 1];
    }
    const Offset offset = key_offset(keys[i], window_x, window_y);
    group[place] = {static_cast<uint16_t>(window_x + offset.x),
                    static_cast<uint16_t>(window_y + offset.y), distance};
  }
}

}  // namespace cudafilters::denoise
