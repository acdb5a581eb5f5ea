// Small multilayer perceptrons. They map statistics to noise levels and weights, and never see
// pixels.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>

#include "kernels/core/lanes.h"
#include "kernels/core/team.h"
#include "kernels/denoise/features.h"

#ifdef __CUDACC__
#include "kernels/denoise/perceptron.cuh"
#endif

namespace cudafilters::denoise {

HOST_DEVICE inline float sigmoid(float value) {
  return 1 / (1 + expf(-clamp(value, -30.0F, 30.0F)));
}

template <int kInputs, int kOutputs>
struct alignas(16) Layer {
  static_assert(kOutputs % 4 == 0, "fitted.cpp lists the values with no padding between them");

  float weights[kInputs][kOutputs];
  float biases[kOutputs];

  HOST_DEVICE float output(const float* in, int j) const {
    float sum = biases[j];
    UNROLL_ON_GPU
    for (int i = 0; i < kInputs; i++) sum += in[i] * weights[i][j];
    return sum;
  }
};

// Two hidden layers of rectified linear units.
template <int kInputs, int kFirst, int kSecond, int kOutputs>
struct Perceptron {
  static constexpr std::array kSizes = {kInputs, kFirst, kSecond, kOutputs};

  // Memory that a warp shares.
  struct Activations {
    float first[kFirst], second[kSecond], outputs[kOutputs];
  };

  Layer<kInputs, kFirst> first;
  Layer<kFirst, kSecond> second;
  Layer<kSecond, kOutputs> last;

  // On a GPU, a whole warp calls this together, and each lane has an input of its own.
  HOST_DEVICE Values<kOutputs> operator()(const Values<kInputs>& in) const {
#ifdef __CUDA_ARCH__
    static_assert(kFirst % tensor::kSide == 0 && kSecond % tensor::kSide == 0 && kOutputs == 4);
    const F32x8 outputs = tensor::evaluate(*this, in);
#else
    Activations units;
    const float* outputs = (*this)(in, units);
#endif
    return {outputs[0], outputs[1], outputs[2], outputs[3]};
  }

  // A whole warp calls this together with one input, and shares out each layer.
  HOST_DEVICE const float* operator()(const Values<kInputs>& in, Activations& units) const {
    team_for(0, kFirst, [&](int j) { units.first[j] = max(first.output(in.data(), j), 0.0F); });
    team_for(0, kSecond,
             [&](int j) { units.second[j] = max(second.output(units.first, j), 0.0F); });
    team_for(0, kOutputs, [&](int j) { units.outputs[j] = last.output(units.second, j); });
    return units.outputs;
  }
};

}  // namespace cudafilters::denoise
