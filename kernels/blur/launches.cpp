// The CUDA launches of this folder's portable kernels.
#include "kernels/blur/packing.h"
#include "kernels/core/cuda/for_each.h"

namespace cudafilters::cuda {

template void for_each(const Queue&, Range, const blur::MovePacked<false>&);
template void for_each(const Queue&, Range, const blur::MovePacked<true>&);

}  // namespace cudafilters::cuda
