// Decides which foreground becomes background.
//
// Foreground that stays still is a person who has stopped, a change of light, or a ghost: the place
// where something stood when the background was taken. The first has an outline in the frame, the
// last has one in the background, and light has none.
#pragma once

#include <cmath>

#include "kernels/hog/cover/background.h"
#include "kernels/hog/cover/box.h"

namespace cudafilters::hog::cover {

// Calls visit(x, y) for each cell of the background that lies in a box of the frame's cells.
template <typename Visit>
void visit_cells(const Box& box, const Alignment& alignment, const Mask& cells, Visit visit) {
  const auto edge = [](float position, int size) {
    return clamp(static_cast<int>(std::lround(position)), 0, size);
  };
  const Box own = box.moved(-alignment.offset.x, -alignment.offset.y);
  const int left = edge(own.left, cells.width);
  const int right = edge(own.right, cells.width);
  const int bottom = edge(own.bottom, cells.height);
  for (int y = edge(own.top, cells.height); y < bottom; y++) {
    for (int x = left; x < right; x++) visit(x, y);
  }
}

class Absorber {
 public:
  // `workspace` is in host memory.
  Absorber(Size cells, Workspace& workspace);

  void restart();
  // Takes each frame's foreground. What lies in a box of `tracked` never becomes background.
  void update(Background& background, const Alignment& alignment, const Mask& foreground,
              std::span<const Box> tracked, float elapsed);

 private:
  void find_still_cells(const Background& background);
  [[nodiscard]] float time_to_absorb(Blob blob, const Background& background) const;
  [[nodiscard]] float outline_of(Blob blob, const Background& background) const;

  BlobFinder blob_finder_;
  Mask still_, is_tracked_;
  // History.
  Table<float> busy_times_;  // for how long each cell has been foreground
  Table<float> reviewed_luma_;
  float review_time_ = 0;  // since that luma was taken
};

}  // namespace cudafilters::hog::cover
