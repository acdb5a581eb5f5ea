// Stands in for this folder in a build without CUDA.
#include "kernels/core/cuda/absent.h"

#include "kernels/hog/backends.h"

namespace cudafilters::hog {

std::unique_ptr<Describer> make_cuda_describer(const Source& /*shape*/, const Params& /*params*/,
                                               Stream /*stream*/) {
  cuda::throw_absent();
}

std::unique_ptr<Scanner> make_cuda_scanner(const Source& /*shape*/, const Model& /*model*/,
                                           const Pyramid& /*pyramid*/, Stream /*stream*/) {
  cuda::throw_absent();
}

}  // namespace cudafilters::hog
