// The stage that merges each frame into a motion-compensated running mean, which BM3D then cleans.
// Only noisy frames enter the mean, so detail that BM3D smooths away is not lost for later frames.
#pragma once

#include "kernels/denoise/layout.h"
#include "kernels/denoise/temporal/merge.h"

namespace cudafilters::denoise::temporal {

class TemporalFilter {
 public:
  TemporalFilter(const Layout& layout, Executor& executor, Workspace& workspace);

  // The two steps of a Kalman filter. With an empty motion field, the mean starts again from
  // `input`.
  const Prediction& predict(const Planes& input, const Planes& previous_input,
                            const MotionField& motion);
  const RunningMean& merge(const Planes& input, const FrameNoise& noise, const LevelMap& levels);

 private:
  Layout layout_;
  Executor& executor_;
  // History.
  RunningMean mean_;
  // Scratch.
  Residual residual_;
  Prediction prediction_;
  SceneChange scene_change_;
  cpu::AreaScratch* area_scratch_ = nullptr;
};

}  // namespace cudafilters::denoise::temporal
