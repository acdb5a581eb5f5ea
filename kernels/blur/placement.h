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

// With another aspect, there are three places where the regions could be. These give the pixels
// that lie in any of them, for regions that hide, and in all of them, for regions that stay
// visible.
Regions in_any_place(const Regions& drawn, Size drawn_for, Size frame, double pixel_aspect);
Regions in_all_places(const Regions& drawn, Size drawn_for, Size frame, double pixel_aspect);

// A message about the first region that covers nothing, or "" if there is none.
std::string find_empty_region(const Regions& drawn, Size drawn_for);

}  // namespace cudafilters::blur
