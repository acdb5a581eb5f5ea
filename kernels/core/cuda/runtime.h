// The CUDA runtime's errors as exceptions, and the limits of the GPU of the current context.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/core/cuda/device.h"

namespace cudafilters::cuda {

// Throws an Error whose message starts "CUDA could not <action>".
void check(cudaError_t result, const char* action);

struct Limits {
  int shared_bytes_per_block;
  int shared_bytes_per_multiprocessor;
  int multiprocessors;
};

// Code that runs from the compute_75 PTX gets that architecture's limits on any GPU, so that any
// GPU can test it.
Limits current_limits();

}  // namespace cudafilters::cuda
