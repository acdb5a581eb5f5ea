#include "kernels/denoise/bm3d/cuda/normalise.cuh"
#include "kernels/denoise/bm3d/wide/groups.h"

namespace cudafilters::denoise::bm3d::cuda {

template struct Normaliser<wide::GlobalPrecision>;

}  // namespace cudafilters::denoise::bm3d::cuda
