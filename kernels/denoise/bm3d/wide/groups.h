// Groups whose blocks may lie anywhere in the frame, and how they are found one search window at a
// time.
#pragma once

#include "kernels/denoise/bm3d/plan.h"

namespace cudafilters::denoise::bm3d::wide {

// A block's position in the frame. It keeps its distance, for later windows to compete with.
struct alignas(8) GlobalBlock {
  uint16_t x, y;
  uint32_t distance;
};
static_assert(kMaxImageSide <= UINT16_MAX);

// Any number of groups may choose the same block, so the sums take 64 bits.
struct GlobalPrecision {
  using Numerator = int64_t;
  using CornerWeight = uint64_t;
};

// The search windows that cover the search areas, numbered row by row.
class Windows {
 public:
  explicit Windows(const Plan& plan)
      : across_(ceil_div(plan.layers.front().x.area, kMaxWindow)),
        down_(ceil_div(plan.layers.front().y.area, kMaxWindow)) {}

  [[nodiscard]] int count() const { return across_ * down_; }

  // A smaller layer may have fewer windows than luma. It then gets no rows to match.
  void select(int window, Layer& layer) const {
    select(window % across_, layer.x);
    select(window / across_, layer.y);
    if (layer.x.window_side <= 0 || layer.y.window_side <= 0) layer.rows = 0;
  }

 private:
  static void select(int index, Axis& axis) {
    axis.window_shift = index * kMaxWindow;
    axis.window_side = min(axis.area - axis.window_shift, kMaxWindow);
  }

  int across_, down_;
};

// Inserts the selected window's best matches, given as sorted keys, into one of a cell's groups.
// The first window fills the group. Of equally near blocks, those of the earlier window stay.
HOST_DEVICE inline void merge_window(const Layer& layer, int cell_x, int cell_y,
                                     const uint32_t* keys, int size, GlobalBlock* group) {
  const bool is_first = layer.x.window_shift == 0 && layer.y.window_shift == 0;
  const int window_x = layer.x.window_start(cell_x);
  const int window_y = layer.y.window_start(cell_y);
  for (int i = 0; i < size; i++) {
    const uint32_t distance = keys[i] >> kPositionBits;
    if (!is_first && distance >= group[size - 1].distance) return;
    int at = is_first ? i : size - 1;
    for (; at > i && group[at - 1].distance > distance; at--) group[at] = group[at - 1];
    const Offset offset = key_offset(keys[i], window_x, window_y);
    group[at] = {static_cast<uint16_t>(window_x + offset.x),
                 static_cast<uint16_t>(window_y + offset.y), distance};
  }
}

}  // namespace cudafilters::denoise::bm3d::wide
