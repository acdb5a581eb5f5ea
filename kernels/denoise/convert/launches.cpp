// The CUDA launches of this folder's portable kernels.
#include "kernels/core/cuda/for_each.h"
#include "kernels/denoise/convert/read.h"
#include "kernels/denoise/convert/write.h"

namespace cudafilters::cuda {

using namespace denoise::convert;

template void for_each(const Queue&, Range, const ReadImage&);
template void for_each(const Queue&, Range, const WriteImage&);

}  // namespace cudafilters::cuda
