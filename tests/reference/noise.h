// The noise estimator as plainly as it can be written, in double precision. It shares no code with
// the back ends.
#pragma once

#include "tests/reference/bm3d_stages.h"
#include "tests/reference/perceptron.h"

namespace cudafilters::reference {

// All values are logs.
struct NoiseModel {
  // The noise's sigma at each frequency of a block, and of a block of the means of tiles.
  Matrix fine{kBlock, kBlock}, coarse{kBlock, kBlock};
  // Its share at each of eight brightnesses.
  Matrix level_function{8, 1};
  double uncertainty = 0;
};

struct TrackedNoise {
  NoiseModel model;
  Vector context;
  double rate = 1;
  bool is_noisy = false;
  bool continues = false;
};

class NoiseEstimator {
 public:
  // Returns the noise of each channel. `motion` is not read in the first frame.
  std::vector<TrackedNoise> estimate(const Image& in, const MotionField& motion);

 private:
  std::vector<Matrix> previous_;
  std::vector<TrackedNoise> tracks_;
};

// The mean of value(u, v) over one of the four bands of frequencies.
double band_mean(int band, const std::function<double(int u, int v)>& value);
// The sigma of the samples, from the log of that at each frequency.
double overall_sigma(const Matrix& spectrum);

// A channel in levels, mirrored out to whole tiles. Its sides are 11 or more.
Matrix padded_channel(const Image& in, int channel);

}  // namespace cudafilters::reference
