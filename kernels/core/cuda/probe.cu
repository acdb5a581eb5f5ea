// An empty kernel, built like the rest: what the driver makes of it holds for all of them.
#include "kernels/core/cuda/runtime.h"

namespace cudafilters::cuda {
namespace {

__global__ void probe() {}

}  // namespace

int kernel_architecture() {
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, probe), "load the kernels");
  return attributes.ptxVersion;
}

}  // namespace cudafilters::cuda
