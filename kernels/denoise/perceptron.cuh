// Runs a perceptron on the tensor cores, for all the lanes of a warp at once.
//
// Each lane's input is a row of a matrix. Every number is split into two half-precision numbers,
// its rounded value and the rest, which makes the products nearly as exact as those of floats.
#pragma once

#include "kernels/core/cuda/for_each.h"
#include "kernels/core/cuda/warp.cuh"
#include "kernels/denoise/features.h"

namespace cudafilters::denoise::tensor {

using namespace cudafilters::cuda;

// The matrix is held in squares of this side. One product takes two, one above the other.
constexpr int kSide = 8;
constexpr int kSquares = kWarpSize / kSide;

// Lane 4 r + c has columns 2 c and 2 c + 1 of row r of each square.
__device__ inline int lane_row() { return threadIdx.x % kWarpSize / 4; }
__device__ inline int lane_column() { return threadIdx.x % 4 * 2; }

struct Split {
  half2 rounded, rest;

  Split() = default;
  __device__ Split(float low, float high)
      : rounded(__floats2half2_rn(low, high)),
        rest(__floats2half2_rn(low - __low2float(rounded), high - __high2float(rounded))) {}
};

// Eight columns of the warp's matrix, as factors and as sums.
using Columns = std::array<Split, kSquares>;
using Sums = std::array<float4, kSquares / 2>;

// Where the warp's lanes exchange eight columns.
__device__ inline F32x8* shared_rows() {
  __shared__ F32x8 rows[kRowsPerBlock][kWarpSize];
  return rows[threadIdx.y];
}

template <size_t kCount>
__device__ Columns spread(const std::array<float, kCount>& own, int first) {
  F32x8 row{};
#pragma unroll
  for (int i = 0; i < kSide; i++) row[i] = first + i < kCount ? own[first + i] : 0;
  __syncwarp();
  shared_rows()[threadIdx.x] = row;
  __syncwarp();
  Columns columns;
#pragma unroll
  for (int i = 0; i < kSquares; i++) {
    const float2 pair =
        reinterpret_cast<const float2&>(shared_rows()[i * kSide + lane_row()][lane_column()]);
    columns[i] = {pair.x, pair.y};
  }
  return columns;
}

__device__ inline F32x8 own_row(const Sums& sums) {
  __syncwarp();
#pragma unroll
  for (int i = 0; i < kSquares; i++) {
    const float4 both = sums[i / 2];
    reinterpret_cast<float2&>(shared_rows()[i * kSide + lane_row()][lane_column()]) =
        i % 2 == 0 ? float2{both.x, both.y} : float2{both.z, both.w};
  }
  __syncwarp();
  return shared_rows()[threadIdx.x];
}

__device__ inline Columns rectified(const Sums& sums) {
  Columns columns;
#pragma unroll
  for (int i = 0; i < kSquares / 2; i++) {
    columns[2 * i] = {fmaxf(sums[i].x, 0), fmaxf(sums[i].y, 0)};
    columns[2 * i + 1] = {fmaxf(sums[i].z, 0), fmaxf(sums[i].w, 0)};
  }
  return columns;
}

// columns_from(first) gives eight of the layer's inputs.
template <int kInputs, int kOutputs, typename ColumnsFrom>
__device__ auto multiply(const float (&weights)[kInputs][kOutputs], const float (&biases)[kOutputs],
                         ColumnsFrom columns_from) {
  std::array<Sums, ceil_div(kOutputs, kSide)> outputs;
#pragma unroll
  for (int j = 0; j < outputs.size(); j++) {
    const int output = j * kSide + lane_column();
    const float2 bias =
        output < kOutputs ? __ldg(reinterpret_cast<const float2*>(&biases[output])) : float2{};
    for (float4& sum : outputs[j]) sum = {bias.x, bias.y, bias.x, bias.y};
  }
#pragma unroll
  for (int first = 0; first < kInputs; first += kSide) {
    const Columns in = columns_from(first);
#pragma unroll
    for (int j = 0; j < outputs.size(); j++) {
      const auto weight = [&](int input) {
        const int output = j * kSide + lane_row();
        return input < kInputs && output < kOutputs ? __ldg(&weights[input][output]) : 0;
      };
      const Split factors(weight(first + lane_column()), weight(first + lane_column() + 1));
#pragma unroll
      for (int i = 0; i < kSquares; i += 2) {
        float4& sum = outputs[j][i / 2];
        mma_m16n8k8({in[i].rest, in[i + 1].rest}, factors.rounded, sum);
        mma_m16n8k8({in[i].rounded, in[i + 1].rounded}, factors.rest, sum);
        mma_m16n8k8({in[i].rounded, in[i + 1].rounded}, factors.rounded, sum);
      }
    }
  }
  return outputs;
}

template <typename Perceptron, size_t kInputs>
__device__ F32x8 evaluate(const Perceptron& function, const std::array<float, kInputs>& own) {
  const auto hidden = [](const auto& sums) {
    return [&](int first) { return rectified(sums[first / kSide]); };
  };
  const auto first = multiply(function.first.weights, function.first.biases,
                              [&](int column) { return spread(own, column); });
  const auto second = multiply(function.second.weights, function.second.biases, hidden(first));
  return own_row(multiply(function.last.weights, function.last.biases, hidden(second))[0]);
}

}  // namespace cudafilters::denoise::tensor
