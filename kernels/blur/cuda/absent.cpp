// Stands in for this folder in a build without CUDA.
#include "kernels/core/cuda/absent.h"

#include "kernels/blur/engine.h"

namespace cudafilters::blur {

std::unique_ptr<Engine> make_cuda_engine(Executor& /*executor*/) { cuda::throw_absent(); }

}  // namespace cudafilters::blur
