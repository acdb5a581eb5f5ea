#include "kernels/denoise/bm3d/cpu/group_filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/group_filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/shrinkers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

HWY_NOINLINE Vector shrink(const Constants& constants, Vector relative_sigmas, Slots& pilot,
                           Slots& noisy) {
  Slot noise;
  for (int i = 0; i < kBlockVectors; i++) {
    noise[i] = hn::Max(shared(constants.sqrt_psd, i) * relative_sigmas,
                       shared(constants.min_relative_sigma, i));
  }
  const Shrinker shrinker = constants.pass->shrinker;
  if (shrinker == Shrinker::kThreshold) return apply_threshold(constants, noise, noisy);
  if (shrinker == Shrinker::kWiener) return apply_wiener(constants, noise, pilot, noisy);
  return Curves(constants, noise, pilot, noisy).apply();
}

// Only the first `count` groups are aggregated. The others fill the bundle.
template <typename Basis>
void filter_bundle(const Constants& constants, Group* groups, int count, const TileScratch& tile) {
  const Pass& pass = *constants.pass;
  const int size = constants.group_size;
  const int shrunk = shrunk_slots(pass.shrinker, size);
  // The curves' features are of all the slots.
  const int read = pass.shrinker == Shrinker::kLearned ? size : shrunk;
  Slots noisy;
  Slots pilot;
  gather(tile.noisy.data, groups, size, read, noisy);
  transform_slots<Basis, false>(pass, read, noisy);
  if (pass.shrinker != Shrinker::kThreshold) {
    gather(tile.pilot.data, groups, size, read, pilot);
    transform_slots<Basis, false>(pass, read, pilot);
  }

  PerGroup<float> relative_sigmas;
  for (int i = 0; i < kBundle; i++) relative_sigmas[i] = groups[i].relative_sigma;
  const PerGroup<float> kept = totals(shrink(constants, spread(relative_sigmas), pilot, noisy));
  PerGroup<float> weights{};
  for (int i = 0; i < count; i++) {
    groups[i].weight = group_weight(pass.shrinker, kept[i], constants.max_weight);
    weights[i] = static_cast<float>(groups[i].weight);
  }

  const int aggregated = aggregated_blocks(pass.shrinker, size);
  undo_coarse_levels(size, aggregated, noisy);
  transform_slots<Basis, true>(pass, aggregated, noisy);
  scatter(noisy, groups, size, aggregated, spread(weights), tile.numerator.data);
}

template <typename Basis>
void filter_groups(const Constants& constants, std::span<Group> groups, const TileScratch& tile) {
  for (; groups.size() >= kBundle; groups = groups.subspan(kBundle))
    filter_bundle<Basis>(constants, groups.data(), kBundle, tile);
  if (groups.empty()) return;
  PerGroup<Group> rest;
  rest.fill(groups.front());
  std::copy(groups.begin(), groups.end(), rest.begin());
  filter_bundle<Basis>(constants, rest.data(), static_cast<int>(groups.size()), tile);
  std::copy_n(rest.begin(), groups.size(), groups.begin());
}

GroupFilter::Function choose(const Pass& pass, float (&gains)[kBlock],
                             float (&round_trips)[kBlock]) {
  const auto with = [&]<typename Basis>(const Basis& basis) HWY_ATTR {
    measure_scales(basis, pass.transform, gains, round_trips);
    return GroupFilter::Function{filter_groups<Basis>};
  };
  if (pass.basis == Basis::kDct) return with(Dct(pass));
  if (pass.basis == Basis::kHaar || pass.basis == Basis::kBior) return with(Wavelet(pass));
  return with(Matrices(pass));
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::cpu {

HWY_EXPORT(choose);

GroupFilter::GroupFilter(const FilterJob& job, int group_size) {
  const Pass& pass = job.pass();
  float gains[kBlock];
  float round_trips[kBlock];
  function_ = HWY_DYNAMIC_DISPATCH(choose)(pass, gains, round_trips);
  constants_.pass = &pass;
  constants_.group_size = group_size;
  constants_.max_weight = job.layer.max_weight;
  constants_.sigma = job.noise.sigma();
  for (int at = 0; at < kBlockSize; at++) {
    const int across = at / kBlock;
    const int down = at % kBlock;
    const float gain = gains[across] * gains[down];
    constants_.sqrt_psd.at[at] = gain * job.noise.sqrt_psd(job.pass_index, down * kBlock + across);
    constants_.min_relative_sigma.at[at] = gain * job.noise.min_relative_sigma();
    constants_.to_inverse.at[at] = 1 / (round_trips[across] * round_trips[down]);
  }
  if (pass.shrinker != Shrinker::kLearned) return;
  for (int i = 0; i < kCurves * kSums; i++) {
    const CurveBias& bias = pass.curves->biases[i / kSums][i % kSums];
    for (int at = 0; at < kBlockSize; at++)
      constants_.curve_biases[i / kSums][i % kSums].at[at] = bias.at(at, constants_.sigma);
  }
}

}  // namespace cudafilters::denoise::bm3d::cpu
#endif
