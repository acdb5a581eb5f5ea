// BM3D as plainly as it can be written, in double precision: the specification that every back end
// is tested against. It shares no code with them, only the fitted numbers.
#pragma once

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
using Deviation = std::function<double(int pass, Point reference, int frequency)>;

// One grey plane, in levels.
Matrix denoise(const Matrix& noisy, double sigma, const Deviation& deviation,
               const denoise::Method& method);

// The same as denoise(), with earlier frames. Planes' sides are multiples of 4, and 16 or more.
class Video {
 public:
  void denoise(const Image& in, const Image& out, const denoise::Params& params);

 private:
  std::vector<Matrix> inputs_, means_, variances_, estimates_;
};

}  // namespace cudafilters::reference
