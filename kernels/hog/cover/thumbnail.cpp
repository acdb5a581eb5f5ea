#include "kernels/hog/cover/shrink.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::hog::cover {

void make_thumbnail(Executor& executor, const Image& in, int cell_side, const Thumbnail& out) {
  for_each(executor, {out[0].width, out[0].height}, Shrink{in, cell_side, out});
  if (executor.is_cuda()) cuda::wait(executor.stream());
}

}  // namespace cudafilters::hog::cover
