#include "kernels/denoise/noise/profiler.h"

#include <atomic>
#include <utility>

#include "kernels/core/trace.h"
#include "kernels/denoise/noise/cpu/map_levels.h"
#include "kernels/denoise/noise/make_profile.h"
#include "kernels/denoise/noise/sigma_map.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::noise {

NoiseProfiler::NoiseProfiler(const Layout& layout, const Fitted* fitted, Executor& executor,
                             Workspace& workspace)
    : layout_(layout), fitted_(fitted), executor_(executor) {
  workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
    profiles_ = arenas.scratch.array<NoiseProfile>(layout.channels);
    levels_.regions = layout.per_region<Levels>(arenas.scratch);
    sigma_maps_ = {layout.per_block<float>(arenas.scratch), layout.per_block<float>(arenas.scratch),
                   layout.per_block<Settling>(arenas.scratch)};
    sigmas_ = arenas.history.array<float>(kMaxChannels);
    previous_sigmas_ = arenas.history.array<float>(kMaxChannels);
    luma_sigma_ = arenas.readback.array<float>(1);
  });
}

FrameNoise NoiseProfiler::profile(const Measurement& measurement, const Params& params,
                                  std::span<const bm3d::Pass> fine_passes,
                                  std::span<const bm3d::Pass> coarse_passes) {
  const TraceRange range("profile the noise");
  std::swap(sigmas_, previous_sigmas_);
  for_each(executor_, {1, 1, layout_.channels},
           MakeProfile{.tracks = measurement.tracks,
                       .given_sigmas = {given_sigma(params, 0), given_sigma(params, 1),
                                        given_sigma(params, 2)},
                       .strength = static_cast<float>(params.strength),
                       .max_sigma = static_cast<float>(params.max_sigma),
                       .sample = layout_.sample,
                       .fitted = fitted_,
                       .profiles = profiles_,
                       .sigmas = sigmas_,
                       .luma_sigma = luma_sigma_});
  ChangeBasis change{
      .fine_passes = static_cast<int>(fine_passes.size()), .bases = {}, .profiles = profiles_};
  int passes = 0;
  for (const std::span<const bm3d::Pass> scale : {fine_passes, coarse_passes}) {
    for (const bm3d::Pass& pass : scale) change.bases[passes++] = pass.transform.from_dct;
  }
  for_each(executor_, {kBlockSize, passes, layout_.channels}, change);
  return {profiles_, layout_.colour, layout_.subsampling};
}

LevelMap NoiseProfiler::map_levels(const FrameNoise& noise, const Measurement& measurement,
                                   const Prediction& prediction) {
  const TraceRange range("map the levels");
  if (measurement.tracks == nullptr) return {};
  for_each_batched<cpu::MapLevelsInBatches>(
      executor_, layout_.all_regions(),
      MapLevels{{noise, measurement.textures, prediction}, fitted_, levels_.regions});
  return levels_;
}

const SigmaMaps& NoiseProfiler::map_sigma(const LevelMap& levels, const Prediction& prediction,
                                          const FloatTables& variances) {
  for_each(executor_, layout_.all_tiles(),
           MapSigma{profiles_, levels, prediction.priors, variances, sigma_maps_});
  return sigma_maps_;
}

float NoiseProfiler::luma_sigma() const { return std::atomic_ref(*luma_sigma_).load(); }

}  // namespace cudafilters::denoise::noise
