// Each shrinker replaces the first shrunk_slots() of a noisy spectrum with the noise that it
// removes, ready for the inverse transform. It returns each lane's sum of the squared gains.
#if defined(KERNELS_DENOISE_BM3D_CPU_SHRINKERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELS_DENOISE_BM3D_CPU_SHRINKERS_INL_H
#undef KERNELS_DENOISE_BM3D_CPU_SHRINKERS_INL_H
#else
#define KERNELS_DENOISE_BM3D_CPU_SHRINKERS_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/haar-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

using Constants = GroupFilter::Constants;

// The group's mean always has a gain of 1. It is the first lane of its piece in the first vector.
HWY_INLINE auto is_mean() {
  const hn::RebindToSigned<Floats> ints;
  return hn::RebindMask(Floats(),
                        (hn::Iota(ints, 0) & hn::Set(ints, kPiece - 1)) == hn::Zero(ints));
}

// `noise` has the noise at each frequency of one block, as a share of the channel's sigma.
inline Vector apply_threshold(const Constants& constants, Slot& noise, Slots& noisy) {
  const hn::RebindToSigned<Floats> ints;
  const int size = constants.group_size;
  // A wavelet's coefficient can equal the threshold exactly, and rounding must not decide its fate.
  const float threshold = hard_threshold(constants.sigma) * (1 + 1e-5F);
  auto kept = hn::Zero(ints);
  for (int slot = 0; slot < size; slot++) {
    const Vector limit = splat(threshold * sqrtf(static_cast<float>(covered_blocks(slot, size))));
#pragma GCC unroll 16
    for (int i = 0; i < kBlockVectors; i++) {
      auto stays = hn::Abs(noisy[slot][i]) > noise[i] * limit;
      if (slot == 0 && i == 0) stays = hn::Or(stays, is_mean());
      noisy[slot][i] = hn::IfThenZeroElse(stays, noisy[slot][i] * shared(constants.to_inverse, i));
      kept -= hn::VecFromMask(ints, hn::RebindMask(ints, stays));
    }
  }
  return hn::ConvertTo(Floats(), kept);
}

inline Vector apply_wiener(const Constants& constants, Slot& noise, Slots& pilot, Slots& noisy) {
  const int size = constants.group_size;
  for (int i = 0; i < kBlockVectors; i++)
    noise[i] *= noise[i] * splat(wiener_variance(constants.sigma));
  Vector kept = splat(0);
  for (int slot = 0; slot < shrunk_slots(Shrinker::kWiener, size); slot++) {
    const Vector blocks = splat(static_cast<float>(covered_blocks(slot, size)));
#pragma GCC unroll 16
    for (int i = 0; i < kBlockVectors; i++) {
      const Vector power = pilot[slot][i] * pilot[slot][i];
      Vector gain = power / hn::MulAdd(noise[i], blocks, power);
      if (slot == 0 && i == 0) gain = hn::IfThenElse(is_mean(), splat(1), gain);
      const Vector value = noisy[slot][i] * shared(constants.to_inverse, i);
      noisy[slot][i] = hn::NegMulAdd(value, gain, value);
      kept = hn::MulAdd(gain, gain, kept);
    }
  }
  return kept;
}

// The learned shrinker, in the terms of curves.h.
class Curves {
 public:
  // This replaces the spectra with p and q.
  Curves(const Constants& constants, Slot& noise, Slots& pilot, Slots& noisy)
      : constants_(constants), noise_(noise), p_(pilot), q_(noisy) {
    for (int slot = 0; slot < constants.group_size; slot++) {
      norms_[slot] = sqrtf(static_cast<float>(covered_blocks(slot, constants.group_size)));
      per_norms_[slot] = 1 / norms_[slot];
    }
    for (int i = 0; i < kBlockVectors; i++) normalise(i);
  }

  Vector apply() {
    const Vector kept_feature = squash(spread(totals(kept_)), tuning::kKeptScale);
    const auto others = static_cast<float>(constants_.group_size - 1);
    for (int i = 0; i < kBlockVectors; i++) {
      const Vector features[kGroupFeatures] = {
          squash(pilot_power_[i], tuning::kStrongPilotScale / others),
          squash(pilot_power_[i], tuning::kWeakPilotScale / others),
          squash(residual_power_[i], tuning::kResidualPowerScale / others),
          squash(p_[0][i] * p_[0][i], tuning::kFirstSlotScale), kept_feature};
      follow(0, features, i, 0, 1);
      follow(1, features, i, 1, slots());
    }
    return kept_;
  }

 private:
  // 1 / (1 + scale * x)
  HWY_INLINE static Vector squash(Vector x, float scale) {
    return splat(1) / plus(splat(1), x, scale);
  }
  HWY_INLINE static Vector saturate(Vector x) { return hn::Min(hn::Max(x, splat(0)), splat(1)); }

  [[nodiscard]] const CurveWeights<float>& weights() const {
    return constants_.pass->curves->weights;
  }
  [[nodiscard]] int slots() const {
    return shrunk_slots(Shrinker::kLearned, constants_.group_size);
  }

  HWY_INLINE void normalise(int i) {
    const Vector per_sigma = splat(1 / constants_.sigma) / noise_[i];
    Vector pilot_power = splat(0);
    Vector residual_power = splat(0);
    for (int slot = 0; slot < constants_.group_size; slot++) {
      const Vector scale = per_sigma * splat(per_norms_[slot]);
      const Vector q = (q_[slot][i] - p_[slot][i]) * scale * splat(tuning::kResidualScale);
      const Vector p = p_[slot][i] * scale;
      if (slot > 0) pilot_power = hn::MulAdd(p, p, pilot_power);
      if (slot > 0) residual_power = hn::MulAdd(q, q, residual_power);
      p_[slot][i] = p;
      q_[slot][i] = q;
    }
    pilot_power_[i] = pilot_power;
    residual_power_[i] = residual_power;
    if (i == 0) p_[0][0] = hn::IfThenZeroElse(is_mean(), p_[0][0]);
    for (int slot = 0; slot < slots(); slot++) {
      Vector r = squash(p_[slot][i] * p_[slot][i], 1);
      if (slot == 0 && i == 0) r = hn::IfThenZeroElse(is_mean(), r);
      r_[slot][i] = r;
      kept_ = hn::MulAdd(splat(1) - r, splat(1) - r, kept_);
    }
  }

  // Follows one curve at vector `i` of the slots from `first` to `end`.
  HWY_INLINE void follow(int which, const Vector (&features)[kGroupFeatures], int i, int first,
                         int end) {
    Vector sums[kSums];
    for (int sum = 0; sum < kSums; sum++) {
      sums[sum] = shared(constants_.curve_biases[which][sum], i);
      for (int j = 0; j < kGroupFeatures; j++)
        sums[sum] = plus(sums[sum], features[j], weights().group[which][sum][j]);
    }
    const Vector scale = noise_[i] * shared(constants_.to_inverse, i) * splat(constants_.sigma);
    for (int slot = first; slot < end; slot++) {
      q_[slot][i] = removed(which, slot, sums, p_[slot][i], q_[slot][i], r_[slot][i]) *
                    (scale * splat(norms_[slot]));
    }
  }

  [[nodiscard]] HWY_INLINE Vector removed(int which, int slot, const Vector (&sums)[kSums],
                                          Vector p, Vector q, Vector r) const {
    const Vector own[] = {r, saturate(hn::MulAdd(q, p * r, splat(0.5F))), hn::Min(q * q, splat(1))};
    const auto& outputs = weights().outputs[output_slot(slot)];
    Vector a = splat(outputs[kUnits][0]);
    Vector b = splat(outputs[kUnits][1]);
    for (int unit = 0; unit < kUnits; unit++) {
      Vector activation = sums[unit];
      for (int j = 0; j < kOwnFeatures; j++)
        activation = plus(activation, own[j], weights().own[which][unit][j]);
      a = plus(a, saturate(activation), outputs[unit][0]);
      b = plus(b, saturate(activation), outputs[unit][1]);
    }
    return hn::MulAdd(q, hn::MulAdd(r, a, sums[kCarry]), p * r * b);
  }

  Slot r_[shrunk_slots(Shrinker::kLearned, Method::kMaxGroupSize)];
  Slot pilot_power_, residual_power_;
  Vector kept_ = splat(0);
  const Constants& constants_;
  Slot& noise_;
  Slots &p_, &q_;
  std::array<float, Method::kMaxGroupSize> norms_{}, per_norms_{};
};

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
