// One group in one warp's registers, and its 3D transform.
//
// A register holds a whole block, two samples to a lane: lane 4 r + c has columns c and c + 4 of
// row r. Each direction takes two matrix products per pair of blocks. The first transposes and also
// makes the pair's sum and difference, which is the first step of the Haar transform across the
// group. In the spectrum, lane 4 r + c has the frequencies (r, 2 c) and (r, 2 c + 1) of every
// block.
#pragma once

#include "kernels/denoise/bm3d/cuda/blocks.cuh"

namespace cudafilters::denoise::bm3d::cuda {

template <int kSize>
using Blocks = half2[kSize];

__device__ inline half2 splat(float value) { return __float2half2_rn(value); }

// Adding this leaves a float's nearest integer in its low bits, with no conversion instruction.
constexpr float kIntegerBias = 3 << 22;
constexpr int kIntegerBiasBits = 0x4B400000;
static_assert(kMaxWeight * kNumeratorScale <= 65504, "weights scale a half-precision matrix");

class GroupTransform {
 public:
  // What inverse() takes is in units of this many sigmas.
  __device__ GroupTransform(const WarpMatrices& matrices, float unit)
      : matrices_(matrices[lane_index()]) {
    for (uint32_t& pair : matrices_.back_down_columns) {
      pair = to_bits(from_bits(pair) * splat(unit));
    }
  }

  template <int kSize>
  __device__ void forward(Blocks<kSize>& blocks) const {
#pragma unroll
    for (int i = 0; i < kSize; i += 2) {
      const HalfPair pair =
          mma_m16n8k8(sum_and_difference(matrices_.along_rows, blocks[i], blocks[i + 1]),
                      from_bits(matrices_.down_columns));
      blocks[i] = pair.top;
      blocks[i + 1] = pair.bottom;
    }
#pragma unroll
    for (int distance = 2; distance < kSize; distance *= 2) haar_step(blocks, distance);
  }

  // Calls add(block, left, right) with this lane's two terms of each aggregated block.
  template <int kAggregated, int kSize, typename Add>
  __device__ void inverse(Blocks<kSize>& spectrum, int weight, Add add) const {
    undo_haar_steps(spectrum);
    const half2 weighted = from_bits(matrices_.back_along_rows) * splat(static_cast<float>(weight));
    const auto integer = [](float biased) { return __float_as_int(biased) - kIntegerBiasBits; };
#pragma unroll
    for (int i = 0; i < kAggregated; i += 2) {
      const float4 pair = mma_m16n8k8_f32(
          sum_and_difference(matrices_.back_down_columns, spectrum[i], spectrum[i + 1]), weighted,
          kIntegerBias);
      add(i, integer(pair.x), integer(pair.y));
      add(i + 1, integer(pair.z), integer(pair.w));
    }
  }

 private:
  // m * transpose(a + b) above m * transpose(a - b)
  __device__ static HalfPair sum_and_difference(const LaneMatrices::Butterfly& m, half2 a,
                                                half2 b) {
    return mma_m16n8k16({from_bits(m[0]), from_bits(m[1])}, a, {from_bits(m[2]), from_bits(m[3])},
                        b);
  }

  template <int kSize>
  __device__ static void haar_step(Blocks<kSize>& blocks, int distance) {
    const half2 scale = splat(kInvSqrt2);
#pragma unroll
    for (int i = 0; i < kSize; i += 2 * distance) {
      const half2 first = blocks[i] * scale;
      blocks[i] = __hfma2(blocks[i + distance], scale, first);
      blocks[i + distance] = __hfma2(blocks[i + distance], -scale, first);
    }
  }

  // Sums carry the scale of the steps still to come, which saves a multiplication for each pair.
  template <int kSize>
  __device__ static void undo_haar_steps(Blocks<kSize>& blocks) {
    blocks[0] *= splat(1 / sqrtf(kSize / 2));
#pragma unroll
    for (int distance = kSize / 2; distance >= 2; distance /= 2) {
      const half2 scale = splat(1 / sqrtf(distance));
#pragma unroll
      for (int i = 0; i < kSize; i += 2 * distance) {
        const half2 sum = blocks[i];
        blocks[i] = __hfma2(blocks[i + distance], scale, sum);
        blocks[i + distance] = __hfma2(blocks[i + distance], -scale, sum);
      }
    }
  }

  LaneMatrices matrices_;
};

}  // namespace cudafilters::denoise::bm3d::cuda
