// The 2D transform of a block, as matrices: every basis costs the same.
#pragma once

#include "kernels/bm3d/grid.h"

namespace cudafilters::bm3d {

enum class Basis { kDct, kBior };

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

Transform make_transform(Basis basis);

}  // namespace cudafilters::bm3d
