// The CUDA launches of this folder's portable kernels.
#include "kernels/core/cuda/for_each.h"
#include "kernels/denoise/noise/fit.h"
#include "kernels/denoise/noise/make_profile.h"
#include "kernels/denoise/noise/patches.h"
#include "kernels/denoise/noise/sigma_map.h"
#include "kernels/denoise/noise/smooth.h"
#include "kernels/denoise/noise/spectra.h"

namespace cudafilters::cuda {

using namespace denoise::noise;

template void for_each(const Queue&, Range, const AverageTiles&);
template void for_each(const Queue&, Range, const MeasurePatches&);
template void for_each(const Queue&, Range, const CountEnergies&);
template void for_each(const Queue&, Range, const ChooseThresholds&);
template void for_each(const Queue&, Range, const SelectFlatPatches&);
template void for_each(const Queue&, Range, const SumSpectra&);
template void for_each(const Queue&, Range, const FitModel&);
template void for_each(const Queue&, Range, const ClearSums&);
template void for_each(const Queue&, Range, const SmoothModel&);
template void for_each(const Queue&, Range, const MakeProfile&);
template void for_each(const Queue&, Range, const MapSigma&);

}  // namespace cudafilters::cuda
