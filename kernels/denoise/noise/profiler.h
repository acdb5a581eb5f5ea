// The stage that turns a measurement, given sigmas and the strength into what later stages take.
#pragma once

#include <span>

#include "kernels/core/executor.h"
#include "kernels/denoise/bm3d/plan.h"
#include "kernels/denoise/layout.h"
#include "kernels/denoise/noise/model.h"
#include "kernels/denoise/prediction.h"

namespace cudafilters::denoise::noise {

// Results are in scratch, and so last until the frame ends.
class NoiseProfiler {
 public:
  // `fitted` is in the back end's memory.
  NoiseProfiler(const Layout& layout, const Fitted* fitted, Executor& executor,
                Workspace& workspace);

  // The spectra are converted to the basis of each of these passes.
  FrameNoise profile(const Measurement& measurement, const Params& params,
                     std::span<const bm3d::Pass> fine_passes,
                     std::span<const bm3d::Pass> coarse_passes);
  // The map is empty if nothing was measured.
  LevelMap map_levels(const FrameNoise& noise, const Measurement& measurement,
                      const Prediction& prediction);
  // `variances` is empty if there was no merge.
  const SigmaMaps& map_sigma(const LevelMap& levels, const Prediction& prediction,
                             const FloatTables& variances);

  // Each channel's sigma in the latest profile, in the back end's memory. These stay valid during
  // the next frame too.
  [[nodiscard]] const float* sigmas() const { return sigmas_; }
  // The measured sigma times the strength, for the latest frame whose work has finished.
  [[nodiscard]] float luma_sigma() const;

 private:
  Layout layout_;
  const Fitted* fitted_;
  Executor& executor_;
  NoiseProfile* profiles_ = nullptr;
  LevelMap levels_;
  SigmaMaps sigma_maps_;
  float* sigmas_ = nullptr;
  float* previous_sigmas_ = nullptr;
  float* luma_sigma_ = nullptr;
};

}  // namespace cudafilters::denoise::noise
