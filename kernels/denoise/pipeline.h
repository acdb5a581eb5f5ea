// The denoiser as its stages. docs/dev/denoiser.md draws them.
#pragma once

#include <optional>

#include "kernels/denoise/blend/blender.h"
#include "kernels/denoise/bm3d/coarse_scale.h"
#include "kernels/denoise/noise/estimator.h"
#include "kernels/denoise/noise/profiler.h"
#include "kernels/denoise/temporal/filter.h"
#include "kernels/denoise/temporal/motion.h"

namespace cudafilters::denoise {

class Pipeline final : public Denoiser {
 public:
  Pipeline(const Image& shape, const Method& method, const Backend& backend);

  void denoise(const Image& in, const Image& out, const Params& wanted, Stream stream) override;
  void reset() override { has_previous_frame_ = false; }
  [[nodiscard]] float luma_sigma() const override;

  [[nodiscard]] const Workspace& workspace() const { return workspace_; }

 private:
  Pipeline(const Image& shape, const bm3d::Plan& plan, const Backend& backend);

  // Returns whether any was missing.
  bool add_stages_for(const Image& shape, const Params& params);
  void run_stages(const Image& in, const Image& out, const Params& params, bool continues);

  Executor executor_;
  Workspace workspace_;
  std::unique_ptr<bm3d::Engine> bm3d_;
  Layout layout_;

  // The rest is made when a frame first needs it. These are for all but the direct path.
  const Fitted* fitted_ = nullptr;
  std::optional<noise::NoiseProfiler> profiler_;
  Planes input_, estimate_;
  // These are for measured noise.
  std::optional<noise::NoiseEstimator> noise_estimator_;
  std::optional<bm3d::CoarseScale> coarse_scale_;
  std::optional<blend::Blender> blender_;
  // These are for earlier frames.
  std::optional<temporal::MotionEstimator> motion_estimator_;
  std::optional<temporal::TemporalFilter> temporal_filter_;
  Planes previous_input_;

  bool has_previous_frame_ = false;
  std::optional<float> given_sigma_;
};

}  // namespace cudafilters::denoise
