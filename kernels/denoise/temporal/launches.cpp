// The CUDA launches of this folder's portable kernels.
#include "kernels/core/cuda/for_each.h"
#include "kernels/denoise/temporal/compensate.h"
#include "kernels/denoise/temporal/kalman.h"
#include "kernels/denoise/temporal/pyramid.h"
#include "kernels/denoise/temporal/search.h"

namespace cudafilters::cuda {

using namespace denoise::temporal;

template void for_each(const Queue&, Range, const BuildPyramid&);
template void for_each(const Queue&, Range, const SearchFewVectors&);
template void for_each(const Queue&, Range, const SearchManyVectors&);
template void for_each(const Queue&, Range, const CompensateMotion&);
template void for_each(const Queue&, Range, const VoteOnSceneChange&);

}  // namespace cudafilters::cuda
