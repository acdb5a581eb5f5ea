// The CUDA launches of this folder's portable kernels.
#include "kernels/core/cuda/for_each.h"
#include "kernels/denoise/blend/mix.h"

namespace cudafilters::cuda {

using namespace denoise::blend;

template void for_each(const Queue&, Range, const MeasureRemoval&);
template void for_each(const Queue&, Range, const ChooseWeights&);
template void for_each(const Queue&, Range, const MixTiles&);

}  // namespace cudafilters::cuda
