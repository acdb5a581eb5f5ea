// BM3D as plainly as it can be written, in double precision: the specification that every back end
// is tested against. It shares no code with them, only the fitted numbers.
#pragma once

#include "kernels/bm3d/bm3d.h"

namespace cudafilters::reference {

// Both noise levels must be given, and the view is always the result.
void denoise(const Image& in, const Image& out, const bm3d::Method& method,
             const bm3d::Params& params);

}  // namespace cudafilters::reference
