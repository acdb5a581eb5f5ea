// An empty kernel, built like the others. If the driver can load this one, it can load them all.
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
