// The CUDA launch of this folder's portable kernel.
#include "kernels/core/cuda/for_each.h"
#include "kernels/hog/cover/shrink.h"

namespace cudafilters::cuda {

template void for_each(const Queue&, Range, const hog::cover::Shrink&);

}  // namespace cudafilters::cuda
