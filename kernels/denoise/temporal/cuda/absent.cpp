// Stands in for the CUDA merge in a build without CUDA.
#include "kernels/core/cuda/absent.h"

#include "kernels/denoise/temporal/merge.h"

namespace cudafilters::denoise::temporal::cuda {

void merge(const cudafilters::cuda::Queue& /*queue*/, const MergeInput& /*in*/,
           const RunningMean& /*out*/) {
  cudafilters::cuda::throw_absent();
}

}  // namespace cudafilters::denoise::temporal::cuda
