// A colour from a property, in a video format's own terms.
#pragma once

#include <gst/video/video.h>

#include <array>

namespace cudafilters {

// The level of each of an Image's planes, by the format's matrix, range and depth.
std::array<int, 4> levels_of(guint32 argb, const GstVideoInfo& info);

}  // namespace cudafilters
