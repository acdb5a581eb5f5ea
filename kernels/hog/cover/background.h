// A running mean of the scene without what moves in it. It follows changes of light and slow pans.
#pragma once

#include <cstring>

#include "kernels/core/workspace.h"
#include "kernels/hog/cover/blobs.h"
#include "kernels/hog/cover/light.h"
#include "kernels/hog/cover/registration.h"
#include "kernels/hog/cover/thumbnail.h"

namespace cudafilters::hog::cover {

// How the latest frame relates to the background.
struct Alignment {
  // Cell (x, y) of the background is at (x, y) + offset in the frame. That is within half a cell.
  Shift offset;
  // The background's cell (x, y) is what was its cell (x, y) - scroll before this frame.
  int scroll_x = 0, scroll_y = 0;
  Shift step;              // of the picture, since the previous frame
  bool is_moving = false;  // the camera has moved lately
  float agreement = 1;
};

// Moves the table's values as the background has moved. Cells that enter get `fresh(x, y)`.
template <typename T, typename Fresh>
void scroll(const Table<T>& table, const Alignment& alignment, Fresh fresh) {
  if (alignment.scroll_x == 0 && alignment.scroll_y == 0) return;
  const int left = clamp(alignment.scroll_x, 0, table.width);
  const int right = clamp(table.width + alignment.scroll_x, 0, table.width);
  for (int row = 0; row < table.height; row++) {
    // This order reads each row before it is overwritten.
    const int y = alignment.scroll_y > 0 ? table.height - 1 - row : row;
    const bool is_kept = left < right && table.contains(0, y - alignment.scroll_y);
    if (is_kept) {
      std::memmove(&table.at(left, y), &table.at(left - alignment.scroll_x, y - alignment.scroll_y),
                   (right - left) * sizeof(T));
    }
    for (int x = 0; x < (is_kept ? left : right); x++) table.at(x, y) = fresh(x, y);
    for (int x = right; x < table.width; x++) table.at(x, y) = fresh(x, y);
  }
}

class Background {
 public:
  // `workspace` is in host memory.
  Background(Size cells, Workspace& workspace);

  // Takes this frame as the background.
  void restart(const Thumbnail& frame);
  // Brings the background to the next frame's place and light.
  const Alignment& follow(const Thumbnail& frame, float elapsed);

  // The rest is about the frame that was last given.

  // Marks the cells that differ from the background.
  void subtract(const Mask& differs);
  // Moves the background towards the frame, except in the cells of `frozen`.
  void learn(const Mask& frozen, float elapsed);
  void absorb(int x, int y);

  // The frame, on the background's cells.
  [[nodiscard]] const Thumbnail& view() const { return view_; }
  [[nodiscard]] const Thumbnail& mean() const { return mean_; }
  // For each plane, the least difference that subtract() marked.
  [[nodiscard]] const std::array<float, 3>& thresholds() const { return thresholds_; }

 private:
  Registration find_offset(const Table<float>& luma);
  void match_light(int plane);
  void choose_thresholds();

  Registrar registrar_;
  LightMeter meter_;
  Thumbnail view_;
  std::array<float, 3> thresholds_{};
  // History.
  Thumbnail mean_;
  Alignment alignment_;
  float still_time_ = 0;
};

}  // namespace cudafilters::hog::cover
