// HOG, plainly, sequentially and in double precision: the specification of both back ends.
#pragma once

#include "kernels/hog/hog.h"

namespace cudafilters::reference {

std::vector<double> describe(const Image& in, const hog::Params& params);

// Returns every window of every pyramid level, whatever its score, neither grouped nor clipped.
// With padding, positions are from the corner of the padded level.
std::vector<hog::Detection> score_windows(const Image& in, const hog::Model& model,
                                          const hog::Search& search, double first_scale = 1,
                                          int padding = 0);

}  // namespace cudafilters::reference
