// BM3D as plainly as it can be written, in double precision: the specification that every back end
// is tested against. It shares no code with them, only the learned numbers.
#pragma once

#include <array>

#include "kernels/denoise/denoise.h"
#include "tests/reference/matrix.h"

namespace cudafilters::reference {

// Both noise levels must be given, and the view is always the result.
void denoise(const Image& in, const Image& out, const denoise::Method& method,
             const denoise::Params& params);

struct Point {
  int x, y;
};

// The noise relative to sigma: in a pass, for a group's reference block, at a frequency.
using RelativeSigma = std::function<double(int pass, Point reference, int frequency)>;
using IsSettled = std::function<bool(Point reference)>;

// One grey plane, in levels.
Matrix denoise(const Matrix& noisy, double sigma, const RelativeSigma& relative_sigma,
               const IsSettled& is_settled, const denoise::Method& method);

// Across, then down: for each multiple of 8 pixels, how far away it was in the previous frame.
using MotionField = std::array<Matrix, 2>;

// The running mean of the noisy frames. Planes' sides are multiples of 4, and 16 or more.
class TemporalFilter {
 public:
  // `shape` gives the subsampling. `motion` is not read in the first frame. Any `factors` multiply
  // the sigma that is assumed in each region of 8x8 samples, in all channels.
  void merge(const Image& shape, const std::vector<Matrix>& inputs,
             const std::vector<double>& sigmas, const MotionField& motion,
             const Matrix& factors = {1, 1, [](int, int) { return 1; }});

  // For each channel. The variances are of each tile, relative to one frame's noise.
  std::vector<Matrix> means, variances;
  // The same two before the latest frame was merged, moved to it. Both have a value for each
  // sample.
  std::vector<Matrix> predictions, prior_variances;

 private:
  std::vector<Matrix> previous_inputs_;
};

// The same as denoise(), with earlier frames.
class Video {
 public:
  void denoise(const Image& in, const Image& out, const denoise::Params& params);

 private:
  TemporalFilter filter_;
  std::vector<Matrix> estimates_;
};

}  // namespace cudafilters::reference
