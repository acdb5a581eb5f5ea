// How a frame differs from what the earlier ones predict.
#pragma once

#include "kernels/denoise/frame_noise.h"
#include "kernels/denoise/motion_field.h"

namespace cudafilters::denoise {

struct Moments;

// What is known of a tile before the merge.
struct alignas(8) TilePrior {
  float variance;          // of the compensated mean, relative to one frame's noise
  float frame_difference;  // the mean squared difference from the previous frame, uncompensated
};

// The tables have an element for each tile. They mean nothing if the motion field is empty.
struct Prediction {
  MotionField motion;
  PerChannel<Table<TilePrior>> priors;
  PerChannel<Table<Moments>> residuals;  // the frame less the compensated mean

  // Whether the frame belongs to the same shot as the earlier ones.
  [[nodiscard]] HOST_DEVICE bool continues(const NoiseProfile& profile) const {
    return !motion.empty() && profile.continues;
  }
};

}  // namespace cudafilters::denoise
