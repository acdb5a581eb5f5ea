// Shrinks a frame to the thumbnail in which the foreground is found.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/image.h"
#include "kernels/core/table.h"

namespace cudafilters::hog::cover {

// Luma and the two chroma differences, in 8-bit levels. Each cell is the mean of a square of
// pixels.
using Thumbnail = std::array<Table<float>, 3>;

// Calls visit(x, left, right) for each cell of a row and its neighbours. The ends are their own
// neighbours, and are apart from the loop so that it can be vectorised.
template <typename Visit>
void visit_row(int width, Visit visit) {
  visit(0, 0, min(1, width - 1));
  for (int x = 1; x < width - 1; x++) visit(x, x - 1, x + 1);
  visit(width - 1, max(width - 2, 0), width - 1);
}

// With CUDA, this waits for the GPU.
void make_thumbnail(Executor& executor, const Image& in, int cell_side, const Thumbnail& out);

}  // namespace cudafilters::hog::cover
