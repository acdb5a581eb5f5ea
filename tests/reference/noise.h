// The noise estimator as plainly as it can be written, in double precision. It shares no code with
// the back ends.
#pragma once

#include "tests/reference/bm3d_stages.h"

namespace cudafilters::reference {

struct NoiseModel {
  // The noise's sigma at each frequency of a block, and of a block of the means of tiles.
  Matrix fine{kBlock, kBlock}, coarse{kBlock, kBlock};
  // Its share at each of eight brightnesses.
  Matrix level_function{8, 1};
  double patchiness = 0;
};

class NoiseEstimator {
 public:
  // Returns a model for each channel. `motion` is not read in the first frame.
  std::vector<NoiseModel> estimate(const Image& in, const MotionField& motion);

 private:
  int frames_ = 0;
  std::vector<Matrix> previous_;
  std::vector<std::vector<NoiseModel>> recent_;  // by channel, the newest first
  std::vector<NoiseModel> models_;
};

// A channel in levels, mirrored out to whole tiles. Its sides are 11 or more.
Matrix padded_channel(const Image& in, int channel);

}  // namespace cudafilters::reference
