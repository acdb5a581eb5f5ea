// The update step of the Kalman filter, which each back end does in its own way. kalman.h has the
// formulas that they share.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/denoise/prediction.h"
#include "kernels/denoise/temporal/scene_change.h"

namespace cudafilters::denoise::temporal {

struct RunningMean {
  Planes mean;
  // For each tile, the variance of the noise left in the mean, relative to one frame's. The tables
  // are empty if the mean is only one frame.
  FloatTables variances;
};

// A tile in half precision: two samples to a word, row after row.
struct alignas(32) HalfTile {
  uint32_t pairs[kTile * kTile / 2];
};

// The input less the compensated mean. The CPU has it in planes, and the GPU in tiles.
struct Residual {
  Planes planes;
  PerChannel<Table<HalfTile>> tiles;
};

// If the prediction has no motion field, the mean becomes the input, and the rest is not read.
struct MergeInput {
  Planes input;
  Residual residual;
  Prediction prediction;
  FrameNoise noise;
  LevelMap levels;
  SceneChange scene_change;

  // How much of the mean survives. The votes must have been cast.
  [[nodiscard]] HOST_DEVICE float continuity(int channel) const {
    const bool continues = prediction.continues(noise.profiles[0]);
    return continues && noise.profiles[channel].sigma > 0 ? scene_change.continuity() : 0;
  }
  [[nodiscard]] HOST_DEVICE Size blocks(int channel) const {
    return {prediction.priors[channel].width - 1, prediction.priors[channel].height - 1};
  }
};

namespace cpu {

// One thread's memory for merging an area of a plane.
struct alignas(64) AreaScratch {
  std::byte bytes[160 << 10];
};

// `scratch` has an element for each of the executor's threads.
void merge(Executor& executor, const MergeInput& in, AreaScratch* scratch, const RunningMean& out);

}  // namespace cpu

namespace cuda {

void merge(const cudafilters::cuda::Queue& queue, const MergeInput& in, const RunningMean& out);

}  // namespace cuda
}  // namespace cudafilters::denoise::temporal
