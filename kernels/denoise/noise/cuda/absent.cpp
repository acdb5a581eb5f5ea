// Stands in for this folder in a build without CUDA.
#include "kernels/core/cuda/absent.h"

#include "kernels/denoise/noise/spectra.h"

namespace cudafilters::denoise::noise::cuda {

void sum_spectra(const cudafilters::cuda::Queue& /*queue*/, const PatchSource& /*source*/,
                 int /*channels*/, FrameSums* /*sums*/) {
  cudafilters::cuda::throw_absent();
}

}  // namespace cudafilters::denoise::noise::cuda
