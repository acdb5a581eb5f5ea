// Stands in for the CUDA engine in a build without CUDA.
#include "kernels/core/cuda/absent.h"

#include "kernels/denoise/bm3d/engine.h"

namespace cudafilters::denoise::bm3d {

std::unique_ptr<Engine> make_cuda_engine(const Plan& /*plan*/, Executor& /*executor*/,
                                         Workspace& /*workspace*/) {
  cuda::throw_absent();
}

}  // namespace cudafilters::denoise::bm3d
