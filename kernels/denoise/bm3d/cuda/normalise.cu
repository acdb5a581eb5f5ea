#include "kernels/denoise/bm3d/cuda/normalise.cuh"

namespace cudafilters::denoise::bm3d::cuda {

template struct Normaliser<TiledPrecision>;

}  // namespace cudafilters::denoise::bm3d::cuda
