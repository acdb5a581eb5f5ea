// A lane is one frequency of every block, so a group's transform is arithmetic on whole vectors.
#include "kernels/denoise/bm3d/cpu/shrinker.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/shrinker.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
using Constants = GroupShrinker::Constants;

HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }

template <int kDistance, int kSize>
HWY_INLINE void haar_step(Vector (&values)[kSize]) {
  const Vector scale = splat(kInvSqrt2);
#pragma GCC unroll 16
  for (int i = 0; i < kSize; i += 2 * kDistance) {
    const Vector first = hn::Mul(values[i], scale);
    values[i] = hn::MulAdd(values[i + kDistance], scale, first);
    values[i + kDistance] = hn::NegMulAdd(values[i + kDistance], scale, first);
  }
}

template <int kDistance, int kSize>
HWY_INLINE void haar_up_to(Vector (&values)[kSize]) {
  if constexpr (kDistance > 1) haar_up_to<kDistance / 2>(values);
  haar_step<kDistance>(values);
}

template <int kDistance, int kSize>
HWY_INLINE void undo_haar_from(Vector (&values)[kSize]) {
  haar_step<kDistance>(values);
  if constexpr (kDistance > 1) undo_haar_from<kDistance / 2>(values);
}

template <int kSize>
HWY_INLINE void load_and_haar(const GroupValues& group, size_t at, Vector (&values)[kSize]) {
  for (int i = 0; i < kSize; i++) values[i] = hn::Load(Floats(), group.blocks[i] + at);
  haar_up_to<kSize / 2>(values);
}

template <Shrinker kShrinker, int kSize>
HWY_INLINE void undo_haar_and_store(Vector (&values)[kSize], GroupValues& group, size_t at) {
  undo_haar_from<kSize / 2>(values);
  for (int i = 0; i < aggregated_blocks(kShrinker, kSize); i++) {
    hn::Store(values[i], Floats(), group.blocks[i] + at);
  }
}

// The group's mean is never shrunk. It is the first lane of the first slot's first vector.
HWY_INLINE auto is_mean(size_t at) { return hn::FirstN(Floats(), at == 0 ? 1 : 0); }

HWY_INLINE float total(Vector values) { return hn::GetLane(hn::SumOfLanes(Floats(), values)); }

// The noise at a vector of a group's frequencies, as a share of the channel's sigma.
HWY_INLINE Vector relative_sigmas(const Constants& constants, size_t at, float relative_sigma) {
  return hn::Max(hn::Mul(hn::Load(Floats(), constants.sqrt_psd + at), splat(relative_sigma)),
                 splat(constants.min_relative_sigma));
}

template <Shrinker kShrinker, int kSize>
float remove_by_gains(const Constants& constants, GroupValues& noisy, GroupValues& pilot,
                      float relative_sigma) {
  constexpr bool kIsWiener = kShrinker == Shrinker::kWiener;
  const Vector one = splat(1);
  const Vector white_limit =
      splat(kIsWiener ? wiener_variance(constants.sigma) : hard_threshold(constants.sigma));
  Vector kept = splat(0);
  for (size_t at = 0; at < kBlockSize; at += hn::Lanes(Floats())) {
    const Vector share = relative_sigmas(constants, at, relative_sigma);
    const Vector limit = hn::Mul(white_limit, kIsWiener ? hn::Mul(share, share) : share);
    Vector values[kSize];
    Vector gains[kSize];
    if constexpr (kIsWiener) load_and_haar(pilot, at, gains);
    load_and_haar(noisy, at, values);
    for (int i = 0; i < shrunk_slots(kShrinker, kSize); i++) {
      if constexpr (kIsWiener) {
        gains[i] = hn::Div(hn::Mul(gains[i], gains[i]), hn::MulAdd(gains[i], gains[i], limit));
      } else {
        gains[i] = hn::IfThenElseZero(hn::Gt(hn::Abs(values[i]), limit), one);
      }
      if (i == 0) gains[0] = hn::IfThenElse(is_mean(at), one, gains[0]);
      values[i] = hn::NegMulAdd(values[i], gains[i], values[i]);
      kept = hn::MulAdd(gains[i], gains[i], kept);
    }
    undo_haar_and_store<kShrinker>(values, noisy, at);
  }
  return total(kept);
}

// 1 / (1 + scale * x)
HWY_INLINE Vector squash(Vector x, float scale) {
  return hn::Div(splat(1), hn::MulAdd(x, splat(scale), splat(1)));
}

HWY_INLINE Vector saturate(Vector x) { return hn::Min(hn::Max(x, splat(0)), splat(1)); }

// One vector of frequencies, in the terms of curves.h.
template <int kSize>
struct Frequencies {
  static constexpr int kSlots = shrunk_slots(Shrinker::kLearned, kSize);

  Vector p[kSize], q[kSize], r[kSlots];
  Vector sigma, pilot_power, residual_power;

  // Returns each lane's sum of (1 - r)^2.
  HWY_INLINE Vector load(const GroupValues& noisy, const GroupValues& pilot, size_t at,
                         Vector noise) {
    sigma = noise;
    const Vector per_sigma = hn::Div(splat(1), sigma);
    load_and_haar(pilot, at, p);
    load_and_haar(noisy, at, q);
    pilot_power = residual_power = splat(0);
    for (int i = 0; i < kSize; i++) {
      q[i] = hn::Mul(hn::Sub(q[i], p[i]), hn::Mul(splat(tuning::kResidualScale), per_sigma));
      p[i] = hn::Mul(p[i], per_sigma);
      if (i > 0) pilot_power = hn::MulAdd(p[i], p[i], pilot_power);
      if (i > 0) residual_power = hn::MulAdd(q[i], q[i], residual_power);
    }
    p[0] = hn::IfThenZeroElse(is_mean(at), p[0]);
    Vector kept = splat(0);
    for (int i = 0; i < kSlots; i++) {
      r[i] = squash(hn::Mul(p[i], p[i]), 1);
      if (i == 0) r[0] = hn::IfThenZeroElse(is_mean(at), r[0]);
      kept = hn::MulAdd(hn::Sub(splat(1), r[i]), hn::Sub(splat(1), r[i]), kept);
    }
    return kept;
  }

  // Leaves the removed noise in q.
  HWY_INLINE void follow_curves(const Constants& constants, size_t at, float kept) {
    const Vector features[kGroupFeatures] = {
        squash(pilot_power, tuning::kStrongPilotScale / (kSize - 1)),
        squash(pilot_power, tuning::kWeakPilotScale / (kSize - 1)),
        squash(residual_power, tuning::kResidualPowerScale / (kSize - 1)),
        squash(hn::Mul(p[0], p[0]), tuning::kFirstSlotScale),
        splat(1 / (1 + tuning::kKeptScale * kept))};
    for (int which = 0; which < kCurves; which++) {
      const Curve& curve = constants.curves[which];
      Vector biases[kUnits];
      for (int unit = 0; unit < kUnits; unit++) {
        biases[unit] = hn::Load(Floats(), constants.context_biases[which][unit] + at);
        for (int i = 0; i < kGroupFeatures; i++) {
          biases[unit] = hn::MulAdd(features[i], splat(curve.units[unit].group[i]), biases[unit]);
        }
      }
      for (int slot = which; slot < (which == 0 ? 1 : kSlots); slot++) {
        q[slot] = hn::Mul(removed(curve, biases, slot), sigma);
      }
    }
  }

  [[nodiscard]] HWY_INLINE Vector removed(const Curve& curve, const Vector (&biases)[kUnits],
                                          int slot) const {
    const Vector pilot_share = hn::Mul(p[slot], r[slot]);
    const Vector own[] = {r[slot], saturate(hn::MulAdd(q[slot], pilot_share, splat(0.5F))),
                          hn::Min(hn::Mul(q[slot], q[slot]), splat(1))};
    Vector a = splat(curve.base[0]);
    Vector b = splat(curve.base[1]);
    for (int unit = 0; unit < kUnits; unit++) {
      const Curve::Unit& weights = curve.units[unit];
      Vector activation = biases[unit];
      for (int i = 0; i < 3; i++)
        activation = hn::MulAdd(own[i], splat(weights.own[i]), activation);
      a = hn::MulAdd(saturate(activation), splat(weights.out[0]), a);
      b = hn::MulAdd(saturate(activation), splat(weights.out[1]), b);
    }
    return hn::MulAdd(hn::Mul(q[slot], r[slot]), a, hn::Mul(pilot_share, b));
  }
};

template <int kSize>
float remove_by_curves(const Constants& constants, GroupValues& noisy, GroupValues& pilot,
                       float relative_sigma) {
  constexpr size_t kLanes = hn::MaxLanes(Floats());
  Frequencies<kSize> vectors[kBlockSize / kLanes];
  Vector lanes_kept = splat(0);
  for (size_t at = 0; at < kBlockSize; at += kLanes) {
    const Vector sigma =
        hn::Mul(relative_sigmas(constants, at, relative_sigma), splat(constants.sigma));
    lanes_kept = hn::Add(lanes_kept, vectors[at / kLanes].load(noisy, pilot, at, sigma));
  }
  const float kept = total(lanes_kept);
  for (size_t at = 0; at < kBlockSize; at += kLanes) {
    vectors[at / kLanes].follow_curves(constants, at, kept);
    undo_haar_and_store<Shrinker::kLearned>(vectors[at / kLanes].q, noisy, at);
  }
  return kept;
}

GroupShrinker::Function choose(Shrinker shrinker, int group_size) {
  return with_constants(shrinker, group_size,
                        []<Shrinker kShrinker, int kSize>(Constant<kShrinker, kSize>) {
                          if constexpr (kShrinker == Shrinker::kLearned) {
                            return GroupShrinker::Function{remove_by_curves<kSize>};
                          } else {
                            return GroupShrinker::Function{remove_by_gains<kShrinker, kSize>};
                          }
                        });
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::cpu {

HWY_EXPORT(choose);

GroupShrinker::GroupShrinker(const FilterJob& job)
    : function_(HWY_DYNAMIC_DISPATCH(choose)(job.pass().shrinker, job.plan.group_size)) {
  const Pass& pass = job.pass();
  const float sigma = constants_.sigma = job.noise.sigma();
  constants_.min_relative_sigma = job.noise.min_relative_sigma();
  for (int at = 0; at < kBlockSize; at++)
    constants_.sqrt_psd[at] = job.noise.sqrt_psd(job.pass_index, at);
  constants_.curves = pass.curves;
  if (pass.shrinker != Shrinker::kLearned) return;
  for (int i = 0; i < kCurves * kUnits; i++) {
    const Curve::Unit& unit = pass.curves[i / kUnits].units[i % kUnits];
    for (int at = 0; at < kBlockSize; at++) {
      constants_.context_biases[i / kUnits][i % kUnits][at] =
          context_bias(unit, at / kBlock + at % kBlock, sigma);
    }
  }
}

}  // namespace cudafilters::denoise::bm3d::cpu
#endif
