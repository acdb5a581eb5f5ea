// The blur and its masks, plainly and in double precision: the specification of both back ends.
#pragma once

#include <vector>

#include "kernels/blur/blur.h"

namespace cudafilters::reference {

struct Blurred {
  std::vector<double> levels;  // row by row, not rounded
  bool is_exact;               // whether the back ends must give just these, with halves rounded up
};

// One plane of the whole frame. Fills and masks are not its concern.
Blurred blur_plane(const Image& in, int plane, const blur::Params& params,
                   Field field = Field::kFrame);

// Whether a polygon winds round the centre of a luma pixel.
bool covers(std::span<const blur::Point> corners, int x, int y);

}  // namespace cudafilters::reference
