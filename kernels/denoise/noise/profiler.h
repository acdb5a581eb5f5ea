// The stage that turns a measurement, given sigmas and the strength into what later stages take.
#pragma once

#include <span>

#include "kernels/core/executor.h"
#include "kernels/denoise/bm3d/plan.h"
#include "kernels/denoise/layout.h"
#include "kernels/denoise/noise/model.h"

namespace cudafilters::denoise::noise {

// Each result is valid until the same call is made again.
class NoiseProfiler {
 public:
  NoiseProfiler(const Layout& layout, Executor& executor, Workspace& workspace);

  // The spectra are converted to the basis of each of these passes.
  FrameNoise profile(const Measurement& measurement, const Params& params,
                     std::span<const bm3d::Pass> fine_passes,
                     std::span<const bm3d::Pass> coarse_passes);
  // For each block, the share of its channel's sigma that is left after the merge. `variances` is
  // empty if there was no merge.
  const Planes& map_sigma(const FrameNoise& noise, const Planes& variances);

  // The measured sigma times the strength, for the latest frame whose work has finished.
  [[nodiscard]] float luma_sigma() const;

 private:
  Layout layout_;
  Executor& executor_;
  NoiseProfile* profiles_ = nullptr;
  Planes sigma_maps_;
  float* luma_sigma_ = nullptr;
};

}  // namespace cudafilters::denoise::noise
