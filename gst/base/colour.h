// Converts the colour of a property to the sample values of a video format.
#pragma once

#include <gst/video/video.h>

#include <array>

namespace cudafilters {

// One value for each of an Image's planes, following the format's matrix, range and depth.
std::array<int, 4> levels_of(guint32 argb, const GstVideoInfo& info);

}  // namespace cudafilters
