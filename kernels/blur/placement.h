// Where regions that were drawn on one frame belong in another, and whether they hide anything.
#pragma once

#include <string>

#include "kernels/blur/regions.h"

namespace cudafilters::blur {

// Regions that are drawn for this size are in fractions of the frame.
constexpr Size kFractions{1, 1};

enum class Reshaping {
  kNone,
  // The picture may have been squeezed, cropped at its sides, or given more rows, or the reverse.
  kOtherAspect,
  // From landscape to portrait or back, so nothing says where the regions have gone.
  kTurned,
};

// `pixel_aspect` is the width of one of the frame's pixels over its height.
Reshaping reshaping_between(Size drawn_for, Size frame, double pixel_aspect);

// The regions in every place that another aspect could have moved them to. If `are_shown`, they are
// what the mask leaves open, so this is only the part that all those places share.
Regions place_for_any_aspect(const Regions& drawn, Size drawn_for, Size frame, double pixel_aspect,
                             bool are_shown);

// A message about the first region that covers nothing, or "" if there is none.
std::string find_empty_region(const Regions& drawn, Size drawn_for);

}  // namespace cudafilters::blur
