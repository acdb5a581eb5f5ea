// One group in one warp's registers: its 3D transform and the shrinking of its spectrum.
//
// A register holds a whole block, two samples to a lane: lane 4 r + c has columns c and c + 4 of
// row r. Each direction takes two matrix products per pair of blocks. The first transposes and also
// makes the pair's sum and difference, which is the finest level of the Haar transform across the
// group. In the spectrum, a lane has the same two frequencies of every block.
#pragma once

#include "kernels/bm3d/cuda/blocks.cuh"

namespace cudafilters::bm3d::gpu {

using Blocks = half2[kGroup];

// Adding this leaves a float's nearest integer in its low bits, with no conversion instruction.
constexpr float kIntegerBias = 3 << 22;
constexpr int kIntegerBiasBits = 0x4B400000;
static_assert(kMaxWeight * kSumScale <= 65504, "weights scale a half-precision matrix");

class GroupTransform {
 public:
  __device__ GroupTransform(const WarpMatrices& matrices, float sigma)
      : matrices_(matrices[lane_index()]) {
    for (uint32_t& pair : matrices_.back_down_columns) {
      pair = cuda::to_bits(cuda::from_bits(pair) * __float2half2_rn(1 / sigma));
    }
  }

  __device__ void forward(Blocks& blocks) const {
#pragma unroll
    for (int i = 0; i < kGroup; i += 2) {
      const cuda::HalfPair pair =
          cuda::multiply(sum_and_difference(matrices_.along_rows, blocks[i], blocks[i + 1]),
                         cuda::from_bits(matrices_.down_columns));
      blocks[i] = pair.top;
      blocks[i + 1] = pair.bottom;
    }
#pragma unroll
    for (int distance = 2; distance < kGroup; distance *= 2) haar_level(blocks, distance);
  }

  // Calls add(block, left, right) with this lane's two NoiseSum terms of each returned block.
  template <Pass kPass, typename Add>
  __device__ void inverse(Blocks& spectrum, int weight, Add add) const {
    undo_haar_levels(spectrum);
    const half2 weighted =
        cuda::from_bits(matrices_.back_along_rows) * __float2half2_rn(static_cast<float>(weight));
    const auto integer = [](float biased) { return __float_as_int(biased) - kIntegerBiasBits; };
#pragma unroll
    for (int i = 0; i < returned_blocks(kPass); i += 2) {
      const float4 pair = cuda::multiply_wide(
          sum_and_difference(matrices_.back_down_columns, spectrum[i], spectrum[i + 1]), weighted,
          kIntegerBias);
      add(i, integer(pair.x), integer(pair.y));
      add(i + 1, integer(pair.z), integer(pair.w));
    }
  }

 private:
  // m * transpose(a + b) above m * transpose(a - b)
  __device__ static cuda::HalfPair sum_and_difference(const LaneMatrices::Butterfly& m, half2 a,
                                                      half2 b) {
    using cuda::from_bits;
    return cuda::multiply_two({from_bits(m[0]), from_bits(m[1])}, a,
                              {from_bits(m[2]), from_bits(m[3])}, b);
  }

  __device__ static void haar_level(Blocks& blocks, int distance) {
    const half2 scale = __float2half2_rn(kInvSqrt2);
#pragma unroll
    for (int i = 0; i < kGroup; i += 2 * distance) {
      const half2 first = blocks[i] * scale;
      blocks[i] = __hfma2(blocks[i + distance], scale, first);
      blocks[i + distance] = __hfma2(blocks[i + distance], -scale, first);
    }
  }

  // Sums carry the scale of the levels still to come, which saves a multiplication for each pair.
  __device__ static void undo_haar_levels(Blocks& blocks) {
    blocks[0] *= __float2half2_rn(1 / sqrtf(kGroup / 2));
#pragma unroll
    for (int distance = kGroup / 2; distance >= 2; distance /= 2) {
      const half2 scale = __float2half2_rn(1 / sqrtf(distance));
#pragma unroll
      for (int i = 0; i < kGroup; i += 2 * distance) {
        const half2 sum = blocks[i];
        blocks[i] = __hfma2(blocks[i + distance], scale, sum);
        blocks[i + distance] = __hfma2(blocks[i + distance], -scale, sum);
      }
    }
  }

  LaneMatrices matrices_;
};

// The group's mean is never shrunk. It is the low half of lane 0's first register.
__device__ inline uint32_t mean_bits() { return lane_index() == 0 ? 0xffff : 0; }

// Both shrinkers leave the removed noise in `spectrum` and return the sum of the squared gains.
// This one works on bit masks, because half-precision arithmetic is what limits the kernel.
__device__ inline float remove_below(Blocks& spectrum, half2 threshold) {
  uint32_t masks = 0;
#pragma unroll
  for (int i = 0; i < kGroup; i++) {
    const uint32_t kept = __hgt2_mask(__habs2(spectrum[i]), threshold) | (i == 0 ? mean_bits() : 0);
    spectrum[i] = cuda::from_bits(cuda::to_bits(spectrum[i]) & ~kept);
    masks += kept;
  }
  // A full low half counts 2^16 - 1, and a full high half -2^16.
  masks = cuda::warp_sum(masks);
  const uint32_t low = -masks & 0xffff;
  const uint32_t high = low - (masks + low >> 16) & 0xffff;
  return static_cast<float>(low + high);
}

// The pilot is scaled to give the noise this deviation, so that saturating at 1 guards against
// overflow and costs less than a half's precision.
constexpr float kPilotDeviation = 1.0F / 64;

// A reciprocal from the bit pattern and one Newton step, good to 0.2%: the special function unit
// would take longer than all the rest of the pass.
__device__ inline half2 wiener_gain(half2 pilot) {
  constexpr uint32_t kReciprocalBits = 0x7798 - (6 << 10);  // of kPilotDeviation / x
  constexpr float kNewton = 2.0013F;                        // 2, with the error centred
  static_assert(kPilotDeviation * (1 << 6) == 1);
  const half2 power =
      __hfma2_sat(pilot, pilot, __float2half2_rn(kPilotDeviation * kPilotDeviation));
  const half2 guess = cuda::from_bits(kReciprocalBits * 0x10001 - cuda::to_bits(power));
  const half2 correction = __hfma2(-power, guess, __float2half2_rn(kNewton * kPilotDeviation));
  return __hfma2(-guess, correction, __float2half2_rn(1));
}

__device__ inline float remove_by_pilot(Blocks& spectrum, const Blocks& pilot) {
  half2 kept = {};
#pragma unroll
  for (int i = 0; i < shrunk_slots(Pass::kWiener); i++) {
    half2 gain = wiener_gain(pilot[i]);
    if (i == 0 && mean_bits() != 0) gain.x = __float2half(1);
    spectrum[i] = __hfma2(-spectrum[i], gain, spectrum[i]);
    kept = __hfma2(gain, gain, kept);
  }
  constexpr float kScale = 64;
  const float own = __half2float(__low2half(kept) + __high2half(kept));
  return static_cast<float>(cuda::warp_sum(__float2int_rn(own * kScale))) * (1 / kScale);
}

}  // namespace cudafilters::bm3d::gpu
