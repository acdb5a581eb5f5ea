#include "kernels/core/cuda/runtime.h"

#include <string>

namespace cudafilters {
namespace cuda {
namespace {

constexpr int kOldestArchitecture = 75;
constexpr int kOldestSharedBytes = 64 * 1024;

std::string remedy(cudaError_t result) {
  switch (result) {
    case cudaErrorMemoryAllocation:
      return "Free some GPU memory, use smaller frames, or set backend=cpu.";
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
      return "Install an NVIDIA driver for CUDA " + std::to_string(CUDART_VERSION / 1000) + "." +
             std::to_string(CUDART_VERSION % 1000 / 10) + ", or set backend=cpu.";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return "Use a GPU of compute capability 7.5 or later, or set backend=cpu.";
    default:
      return "Check the GPU with nvidia-smi and restart the program, or set backend=cpu.";
  }
}

int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "find the GPU");
  check(cudaDeviceGetAttribute(&value, which, device), "query the GPU");
  return value;
}

}  // namespace

void check(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the thread's next launch would report it again.
  throw Error(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(result) + ". " +
              remedy(result));
}

Limits current_limits() {
  const int multiprocessors = attribute(cudaDevAttrMultiProcessorCount);
  if (kernel_architecture() == kOldestArchitecture)
    return {kOldestSharedBytes, kOldestSharedBytes, multiprocessors};
  return {attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
          attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor), multiprocessors};
}

}  // namespace cuda

void require_cuda_kernels() { cuda::kernel_architecture(); }

}  // namespace cudafilters
