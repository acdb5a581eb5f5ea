// The 2D transform of a block, as matrices: every basis costs the same.
#pragma once

#include "kernels/denoise/bm3d/grid.h"
#include "kernels/denoise/denoise.h"

namespace cudafilters::denoise {

// A Kaiser window, beta 2. It fades each block out towards its edges when blocks are averaged.
struct Taper {
  float at[kBlock] = {0.43867628F, 0.68132426F, 0.87683991F, 0.98582251F,
                      0.98582251F, 0.87683991F, 0.68132426F, 0.43867628F};
};

// Each is applied along rows and along columns.
struct Transform {
  float forward[kBlock][kBlock];          // [frequency][sample]; rows have length 1, the mean first
  float tapered_inverse[kBlock][kBlock];  // [sample][frequency], times the Taper
};

// Of kDct, kHaar or kBior.
Transform make_transform(Basis basis);
// Of a basis that is given row by row. All rows but the first sum to zero, or nearly.
Transform make_transform(const float (&rows)[kBlock][kBlock]);

}  // namespace cudafilters::denoise
