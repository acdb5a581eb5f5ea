// Shrinks a frame to the thumbnail in which the foreground is found.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/image.h"
#include "kernels/core/table.h"

namespace cudafilters::hog::cover {

// Luma and the two chroma differences, in 8-bit levels. Each cell is the mean of a square of
// pixels.
using Thumbnail = std::array<Table<float>, 3>;

// With CUDA, this waits for the GPU.
void make_thumbnail(Executor& executor, const Image& in, int cell_side, const Thumbnail& out);

}  // namespace cudafilters::hog::cover
