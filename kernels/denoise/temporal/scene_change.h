// Detects a cut, a flash or a fade, from a change in brightness over much of the frame.
//
// Detail that changes with it may hide in the noise, and would be left in the running mean as a
// ghost. So the whole mean is dropped.
#pragma once

#include "kernels/core/atomic.h"
#include "kernels/core/image.h"
#include "kernels/denoise/tuning.h"

namespace cudafilters::denoise::temporal {

// A vote among a sample of luma's blocks. Clearing, voting and reading each need their own kernel.
struct SceneChange {
  unsigned* votes = nullptr;
  Size voters;

  static constexpr Size voters_among(int columns, int rows) {
    return {ceil_div(columns, tuning::kSceneVoteStep), ceil_div(rows, tuning::kSceneVoteStep)};
  }

  HOST_DEVICE void clear() const { *votes = 0; }

  // `levels` is how far the brightness of the voter's block has changed.
  HOST_DEVICE void vote(float levels) const {
    if (levels > tuning::kSceneVoteLevels) atomic_add(*votes, 1U);
  }

  // How much of the mean survives: 1 within a scene, and 0 at a change.
  [[nodiscard]] HOST_DEVICE float continuity() const {
    return 1 - ramp(static_cast<float>(*votes) / static_cast<float>(voters.width * voters.height),
                    tuning::kSceneChangeFrom, tuning::kSceneChangeTo);
  }
};

}  // namespace cudafilters::denoise::temporal
