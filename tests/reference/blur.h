// The blur and its masks, plainly and in double precision: the specification of both back ends.
#pragma once

#include <vector>

#include "kernels/blur/blur.h"

namespace cudafilters::reference {

struct Blurred {
  std::vector<double> levels;  // row by row, not rounded
  bool is_exact;               // the back ends must match exactly, with halves rounded up
};

// Blurs one plane of the whole frame, and ignores fills and masks.
Blurred blur_plane(const Image& in, int plane, const blur::Params& params,
                   Field field = Field::kFrame);

// Whether a polygon winds round the centre of a luma pixel.
bool covers(std::span<const blur::Point> corners, int x, int y);

}  // namespace cudafilters::reference
