// The stage that merges each frame into a motion-compensated running mean, which BM3D then cleans.
// Only noisy frames enter the mean, so detail that BM3D smooths away is not lost for later frames.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/denoise/frame_noise.h"
#include "kernels/denoise/layout.h"
#include "kernels/denoise/prediction.h"

namespace cudafilters {
class Bf16x8;
}

namespace cudafilters::denoise::temporal {

struct RunningMean {
  Planes mean;
  // For each tile, the variance of the noise left in the mean, relative to one frame's. The tables
  // are empty if the mean is only one frame.
  Planes variances;
};

// What the merge did to a block. K is the Kalman gain.
struct BlockGain {
  // The means of 1 - K and of its square over the frequencies, weighted by the noise's PSD.
  float one_minus_gain, squared;
  // This is 1 if the noise is independent of the previous frame's, and 0 if a codec repeated it.
  float decorrelation;
};

// The eight rows of each block, one below another.
using BlockRows = PerChannel<Table<Bf16x8>>;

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
  Planes residual_;
  Prediction prediction_;
  BlockRows spectra_, corrections_;
  PerChannel<Table<BlockGain>> gains_;
  unsigned* scene_votes_ = nullptr;
};

}  // namespace cudafilters::denoise::temporal
