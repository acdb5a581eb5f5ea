// The launches of the CUDA back end. Each only queues work.
#pragma once

#include <span>

#include "kernels/blur/job.h"
#include "kernels/core/cuda/runtime.h"

namespace cudafilters::blur::cuda {

using namespace cudafilters::cuda;

// Integer weights as tensor-core operands; tensor.h has their layout.
struct TensorWeights;
void filter_integer(const Queue& queue, const Job& job, const TensorWeights* weights);

// An AxisFilter whose taps are on the device.
struct Axis {
  const float* taps;
  int radius;
  int step;
};

// Takes a filter that is not resampled, and needs no scratch memory.
void filter_direct(const Queue& queue, const Job& job, Axis x, Axis y);

// `memory` holds as many floats as resampling_floats() asks for.
size_t resampling_floats(const Job& job);
void filter_resampled(const Queue& queue, const Job& job, Axis x, Axis y, float* memory);

}  // namespace cudafilters::blur::cuda
