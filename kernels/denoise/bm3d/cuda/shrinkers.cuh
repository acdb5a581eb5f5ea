// The three ways to shrink a group's spectrum, which group.cuh lays out.
//
// Each takes the spectra of GroupInput's signal and pilot. It leaves the removed noise in the
// signal's, and returns the sum of the squared gains.
#pragma once

#include "kernels/denoise/bm3d/cuda/group.cuh"

namespace cudafilters::denoise::bm3d::cuda {

// The group's mean always has a gain of 1. It is the low half of lane 0's first register.
__device__ inline uint32_t mean_bits() { return lane_index() == 0 ? 0xffff : 0; }

__device__ inline half2 without(half2 value, uint32_t bits) {
  return from_bits(to_bits(value) & ~bits);
}

__device__ inline float sum_of_lanes(half2 value) {
  constexpr float kScale = 64;
  const float own = __half2float(__low2half(value) + __high2half(value));
  return static_cast<float>(warp_sum(__float2int_rn(own * kScale))) * (1 / kScale);
}

// A pilot is scaled to give the noise this sigma. Its power is then saturated at 1 to guard
// against overflow, which changes the gain by less than a half can resolve.
constexpr float kPilotSigma = 1.0F / 64;
constexpr float kPilotVariance = kPilotSigma * kPilotSigma;

// kPilotVariance / (kPilotVariance + a * b), from the bit pattern and one Newton step, good to
// 0.2%: the special function unit would take longer than all the rest of a pass.
class WienerShare {
 public:
  __device__ WienerShare(half2 a, half2 b) {
    constexpr uint32_t kReciprocalBits = 0x7798 - (6 << 10);  // of kPilotSigma / x
    constexpr float kNewton = 2.0013F;                        // 2, with the error centred
    static_assert(kPilotSigma * (1 << 6) == 1);
    const half2 power = __hfma2_sat(a, b, splat(kPilotVariance));
    guess_ = from_bits(kReciprocalBits * 0x10001 - to_bits(power));
    correction_ = __hfma2(-power, guess_, splat(kNewton * kPilotSigma));
  }

  // This subtracts the little that remains when the power saturates, so that it reaches 0.
  [[nodiscard]] __device__ half2 share() const {
    return __hfma2(guess_, correction_, splat(-kPilotVariance));
  }
  [[nodiscard]] __device__ half2 gain() const { return __hfma2(-guess_, correction_, splat(1)); }

 private:
  half2 guess_, correction_;
};

// What is transformed: the signal, and the pilot if there is one.
template <Shrinker kShrinker>
class GroupInput {
 public:
  static constexpr int kPlanes = kShrinker == Shrinker::kThreshold ? 1 : 2;
  using Halves = std::array<half2, kPlanes>;

  // `sigma` is in biases, and a level is `units_per_level` in the samples' units.
  __device__ GroupInput(float sigma, float units_per_level)
      : residual_scale_(splat(tuning::kResidualScale / (sigma * units_per_level))),
        pilot_scale_(splat(kPilotSigma / units_per_level *
                           rsqrtf(kIsLearned ? sigma * sigma : wiener_variance(sigma)))) {}

  __device__ Halves operator()(half2 noisy, half2 pilot) const {
    Halves halves = {kIsLearned ? (noisy - pilot) * residual_scale_ : noisy};
    if constexpr (kPlanes > 1) halves[1] = pilot * pilot_scale_;
    return halves;
  }

  // The removed noise is in units of this many sigmas.
  __device__ static float unit(float sigma, float units_per_level) {
    return kIsLearned ? 1 : 1 / (sigma * units_per_level);
  }

 private:
  static constexpr bool kIsLearned = kShrinker == Shrinker::kLearned;

  half2 residual_scale_, pilot_scale_;
};

// The noise at a lane's two frequencies in one group, relative to sigma.
class NoiseShares {
 public:
  __device__ NoiseShares(float low, float high)
      : itself_(__floats2half2_rn(low, high)), inverse_(__floats2half2_rn(1 / low, 1 / high)) {}

  [[nodiscard]] __device__ half2 times(half2 value) const { return value * itself_; }
  [[nodiscard]] __device__ half2 divide(half2 value) const { return value * inverse_; }

 private:
  half2 itself_, inverse_;
};

struct WhiteNoise {
  __device__ static half2 times(half2 value) { return value; }
  __device__ static half2 divide(half2 value) { return value; }
};

template <Shrinker kShrinker>
class GroupShrinker;

template <>
class GroupShrinker<Shrinker::kThreshold> {
 public:
  __device__ GroupShrinker(const PassConstants& /*pass*/, float sigma, float units_per_level)
      : threshold_(splat(hard_threshold(sigma) * units_per_level)) {}

  // This works on bit masks, because half-precision arithmetic is what limits the kernel.
  template <int kSize>
  __device__ float remove(Blocks<kSize>& spectrum, const Blocks<kSize>& /*pilot*/,
                          const auto& shares) const {
    const half2 threshold = shares.times(threshold_);
    uint32_t masks = 0;
#pragma unroll
    for (int i = 0; i < kSize; i++) {
      const uint32_t kept =
          __hgt2_mask(__habs2(spectrum[i]), threshold) | (i == 0 ? mean_bits() : 0);
      spectrum[i] = without(spectrum[i], kept);
      masks += kept;
    }
    // Each kept low half has added 2^16 - 1 to the sum, and each kept high half -2^16. Both counts
    // can be read back from it.
    masks = warp_sum(masks);
    const uint32_t low = -masks & 0xffff;
    const uint32_t high = low - (masks + low >> 16) & 0xffff;
    return static_cast<float>(low + high);
  }

 private:
  half2 threshold_;
};

template <>
class GroupShrinker<Shrinker::kWiener> {
 public:
  __device__ GroupShrinker(const PassConstants& /*pass*/, float /*sigma*/,
                           float /*units_per_level*/) {}

  template <int kSize>
  __device__ float remove(Blocks<kSize>& spectrum, const Blocks<kSize>& pilot,
                          const auto& shares) const {
    half2 kept = {};
#pragma unroll
    for (int i = 0; i < shrunk_slots(Shrinker::kWiener, kSize); i++) {
      const half2 whitened = shares.divide(pilot[i]);
      half2 gain = WienerShare(whitened, whitened).gain();
      if (i == 0 && mean_bits() != 0) gain.x = __float2half(1);
      spectrum[i] = __hfma2(-spectrum[i], gain, spectrum[i]);
      kept = __hfma2(gain, gain, kept);
    }
    return sum_of_lanes(kept);
  }
};

// In the terms of curves.h, the signal is q and the pilot is p * kPilotSigma.
template <>
class GroupShrinker<Shrinker::kLearned> {
 public:
  __device__ GroupShrinker(const PassConstants& pass, float sigma, float /*units_per_level*/)
      : weights_(pass.half_weights) {
#pragma unroll
    for (int i = 0; i < kCurves * kSums; i++) {
      const CurveBias& bias = pass.curves->biases[i / kSums][i % kSums];
      biases_[i / kSums][i % kSums] =
          __floats2half2_rn(bias.at(2 * lane_index(), sigma), bias.at(2 * lane_index() + 1, sigma));
    }
  }

  template <int kSize>
  __device__ float remove(Blocks<kSize>& q, Blocks<kSize>& pilot, const auto& shares) const {
    constexpr int kSlots = shrunk_slots(Shrinker::kLearned, kSize);
    pilot[0] = without(pilot[0], mean_bits());
#pragma unroll
    for (int i = 0; i < kSize; i++) {
      q[i] = shares.divide(q[i]);
      pilot[i] = shares.divide(pilot[i]);
    }
    half2 r[kSlots];
    half2 lane_kept = {};
#pragma unroll
    for (int i = 0; i < kSlots; i++) {
      r[i] = without(WienerShare(pilot[i], pilot[i]).share(), i == 0 ? mean_bits() : 0);
      lane_kept = __hfma2(splat(1) - r[i], splat(1) - r[i], lane_kept);
    }
    const float kept = sum_of_lanes(lane_kept);

    half2 pilot_power = {};
    half2 residual_power = {};
#pragma unroll
    for (int i = 1; i < kSize; i++) {
      pilot_power = __hfma2(pilot[i], pilot[i], pilot_power);
      residual_power = __hfma2(q[i], q[i], residual_power);
    }
    const auto squash = [](half2 x, float scale) { return WienerShare(x, splat(scale)).share(); };
    const half2 features[kGroupFeatures] = {
        squash(pilot_power, tuning::kStrongPilotScale / (kSize - 1)),
        squash(pilot_power, tuning::kWeakPilotScale / (kSize - 1)),
        squash(residual_power, tuning::kResidualPowerScale / (kSize - 1) * kPilotVariance),
        squash(pilot[0] * pilot[0], tuning::kFirstSlotScale),
        splat(1 / (1 + tuning::kKeptScale * kept))};

#pragma unroll
    for (int which = 0; which < kCurves; which++) {
      half2 sums[kSums];
#pragma unroll
      for (int i = 0; i < kSums; i++)
        sums[i] = weighted_sum(features, weights_.group[which][i], biases_[which][i], false);
#pragma unroll
      for (int i = which; i < (which == 0 ? 1 : kSlots); i++)
        q[i] = shares.times(removed(which, i, sums, q[i], pilot[i], r[i]));
    }
    return kept;
  }

 private:
  template <int kCount>
  __device__ static half2 weighted_sum(const half2 (&features)[kCount],
                                       const uint32_t (&weights)[kCount], half2 sum,
                                       bool saturates) {
#pragma unroll
    for (int i = 0; i < kCount; i++) {
      const half2 weight = from_bits(weights[i]);
      sum = saturates && i == kCount - 1 ? __hfma2_sat(features[i], weight, sum)
                                         : __hfma2(features[i], weight, sum);
    }
    return sum;
  }

  __device__ half2 removed(int which, int slot, const half2 (&sums)[kSums], half2 q, half2 pilot,
                           half2 r) const {
    const half2 pilot_share = pilot * r * splat(1 / kPilotSigma);
    const half2 own[] = {r, __hfma2_sat(q, pilot_share, splat(0.5F)), __hmul2_sat(q, q)};
    const auto& outputs = weights_.outputs[output_slot(slot)];
    half2 a = from_bits(outputs[kUnits][0]);
    half2 b = from_bits(outputs[kUnits][1]);
#pragma unroll
    for (int unit = 0; unit < kUnits; unit++) {
      const half2 activation = weighted_sum(own, weights_.own[which][unit], sums[unit], true);
      a = __hfma2(activation, from_bits(outputs[unit][0]), a);
      b = __hfma2(activation, from_bits(outputs[unit][1]), b);
    }
    return __hfma2(q, __hfma2(r, a, sums[kCarry]), pilot_share * b);
  }

  const CurveWeights<uint32_t>& weights_;
  half2 biases_[kCurves][kSums];
};

}  // namespace cudafilters::denoise::bm3d::cuda
