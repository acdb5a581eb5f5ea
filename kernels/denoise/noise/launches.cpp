// The CUDA launches of this folder's portable kernels.
#include "kernels/core/cuda/for_each.h"
#include "kernels/denoise/noise/make_profile.h"
#include "kernels/denoise/noise/map_levels.h"
#include "kernels/denoise/noise/sigma_map.h"
#include "kernels/denoise/noise/track.h"

namespace cudafilters::cuda {

using namespace denoise::noise;

template void for_each(const Queue&, Range, const MeasureTiles&);
template void for_each(const Queue&, Range, const MeasurePatches&);
template void for_each(const Queue&, Range, const CountEnergies&);
template void for_each(const Queue&, Range, const ChooseThresholds&);
template void for_each(const Queue&, Range, const SelectPatches&);
template void for_each(const Queue&, Range, const Summarise&);
template void for_each(const Queue&, Range, const ClearSums&);
template void for_each(const Queue&, Range, const TrackNoise&);
template void for_each(const Queue&, Range, const MakeProfile&);
template void for_each(const Queue&, Range, const ChangeBasis&);
template void for_each(const Queue&, Range, const MapLevels&);
template void for_each(const Queue&, Range, const MapSigma&);

}  // namespace cudafilters::cuda
