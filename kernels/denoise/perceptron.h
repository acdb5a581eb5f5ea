// Small multilayer perceptrons. They map statistics to noise levels and weights, and never see
// pixels.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>

#include "kernels/core/lanes.h"
#include "kernels/core/team.h"
#include "kernels/denoise/features.h"

namespace cudafilters::denoise {

HOST_DEVICE inline float sigmoid(float value) {
  return 1 / (1 + expf(-clamp(value, -30.0F, 30.0F)));
}

template <int kInputs, int kOutputs>
struct alignas(16) Layer {
  static_assert(kOutputs % 4 == 0, "fitted.cpp lists the values with no padding between them");

  float weights[kInputs][kOutputs];
  float biases[kOutputs];

  HOST_DEVICE Values<kOutputs> operator()(const Values<kInputs>& in) const {
#ifdef __CUDACC__
    Values<kOutputs> out;
    UNROLL
    for (int j = 0; j < kOutputs; j++) out[j] = biases[j];
    UNROLL
    for (int i = 0; i < kInputs; i++) {
      UNROLL
      for (int j = 0; j < kOutputs; j++) out[j] += in[i] * weights[i][j];
    }
    return out;
#else
    if constexpr (kOutputs % 8 == 0) {
      return in_vectors(in, F32x8{});
    } else {
      return in_vectors(in, F32x4{});
    }
#endif
  }

#ifndef __CUDACC__
  template <typename Vector>
  [[nodiscard]] Values<kOutputs> in_vectors(Values<kInputs> in, Vector zero) const {
    constexpr ptrdiff_t kLanes = sizeof(Vector) / sizeof(float);
    constexpr int kVectors = kOutputs / kLanes;
    // Each output is the total of this many sums, so that no addition waits for the one before.
    constexpr int kSums = ceil_div(8, kVectors);
    keep_in_memory(in);
    Vector sums[kSums][kVectors];
    UNROLL
    for (int i = 0; i < kSums * kVectors; i++)
      sums[i / kVectors][i % kVectors] =
          i < kVectors ? load_unaligned<Vector>(biases + i * kLanes) : zero;
    UNROLL
    for (int i = 0; i < kInputs; i++) {
      UNROLL
      for (int j = 0; j < kVectors; j++)
        sums[i % kSums][j] += load_unaligned<Vector>(weights[i] + j * kLanes) * in[i];
    }
    Values<kOutputs> out;
    UNROLL
    for (int j = 0; j < kVectors; j++) {
      UNROLL
      for (int i = 1; i < kSums; i++) sums[0][j] += sums[i][j];
      store_unaligned(sums[0][j], &out[j * kLanes]);
    }
    return out;
  }
#endif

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
      for (size_t i = 0; i < values.size(); i += 4)
        store_unaligned(max_lanes(load_unaligned<F32x4>(&values[i]), 0), &values[i]);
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
