// The CUDA launches of this folder's portable kernels.
#include "kernels/core/cuda/for_each.h"
#include "kernels/denoise/bm3d/downscale.h"

namespace cudafilters::cuda {

using namespace denoise::bm3d;

template void for_each(const Queue&, Range, const Downscale&);

}  // namespace cudafilters::cuda
