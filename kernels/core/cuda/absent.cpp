// Stands in for every CUDA back end in a build without the toolkit.
#include "kernels/blur/engine.h"
#include "kernels/core/backend.h"
#include "kernels/denoise/bm3d/camera/engine.h"
#include "kernels/denoise/bm3d/passes.h"
#include "kernels/hog/backends.h"

namespace cudafilters {

void require_cuda_kernels() {
  throw Error(
      "This build has no CUDA back end. Rebuild with the CUDA toolkit, or set backend=cpu.");
}

std::unique_ptr<denoise::Passes> denoise::make_cuda_passes(const Plan& /*plan*/,
                                                           const Backend& /*backend*/) {
  require_cuda_kernels();
  return nullptr;
}

std::unique_ptr<denoise::camera::Engine> denoise::camera::make_cuda_engine() {
  require_cuda_kernels();
  return nullptr;
}

std::unique_ptr<blur::Engine> blur::make_cuda_engine() {
  require_cuda_kernels();
  return nullptr;
}

std::unique_ptr<hog::Describer> hog::make_cuda_describer(const Source& /*shape*/,
                                                         const Params& /*params*/,
                                                         Stream /*stream*/) {
  require_cuda_kernels();
  return nullptr;
}

std::unique_ptr<hog::Scanner> hog::make_cuda_scanner(const Source& /*shape*/,
                                                     const Model& /*model*/,
                                                     const Pyramid& /*pyramid*/,
                                                     Stream /*stream*/) {
  require_cuda_kernels();
  return nullptr;
}

}  // namespace cudafilters
