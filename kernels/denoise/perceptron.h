// Small multilayer perceptrons. They map statistics to noise levels and weights, and never see
// pixels.
#pragma once

#include <array>
#include <cmath>

#include "kernels/core/team.h"

namespace cudafilters::denoise {

template <int kCount>
using Values = std::array<float, kCount>;

HOST_DEVICE inline float sigmoid(float value) {
  return 1 / (1 + expf(-clamp(value, -30.0F, 30.0F)));
}

// Fills an array from the front. Once its callers are unrolled, every index is a constant.
template <int kCount>
struct Features {
  Values<kCount> values{};
  int size = 0;

  template <typename... Floats>
  HOST_DEVICE void add(Floats... more) {
    ((values[size++] = static_cast<float>(more)), ...);
  }
};

template <int kInputs, int kOutputs>
struct alignas(16) Layer {
  static_assert(kOutputs % 4 == 0, "fitted.cpp lists the values with no padding between them");

  float weights[kInputs][kOutputs];
  float biases[kOutputs];

  HOST_DEVICE Values<kOutputs> operator()(const Values<kInputs>& in) const {
    Values<kOutputs> out;
    UNROLL
    for (int j = 0; j < kOutputs; j++) out[j] = biases[j];
    UNROLL_ON_GPU
    for (int i = 0; i < kInputs; i++) {
      UNROLL_ON_GPU
      for (int j = 0; j < kOutputs; j++) out[j] += in[i] * weights[i][j];
    }
    return out;
  }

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

  // One thread does all the work.
  HOST_DEVICE Values<kOutputs> operator()(const Values<kInputs>& in) const {
    const auto rectified = [](auto values) {
      UNROLL
      for (size_t i = 0; i < values.size(); i++) values[i] = max(values[i], 0.0F);
      return values;
    };
    return last(rectified(second(rectified(first(in)))));
  }

  // A whole warp calls this together, and shares out each layer.
  HOST_DEVICE const float* operator()(const Values<kInputs>& in, Activations& units) const {
    team_for(0, kFirst, [&](int j) { units.first[j] = max(first.output(in.data(), j), 0.0F); });
    team_for(0, kSecond,
             [&](int j) { units.second[j] = max(second.output(units.first, j), 0.0F); });
    team_for(0, kOutputs, [&](int j) { units.outputs[j] = last.output(units.second, j); });
    return units.outputs;
  }
};

}  // namespace cudafilters::denoise
