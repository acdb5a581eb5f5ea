// GstVideoInfo's description of a pixel format, turned into the kernels' plane views.
#pragma once

#include <gst/video/video.h>

#include <array>

#include "kernels/core/image.h"

namespace cudafilters {

// Where a frame's planes, in GStreamer's sense, lie in host or device memory.
struct PlaneAddresses {
  std::array<uint8_t*, GST_VIDEO_MAX_PLANES> data{};
  std::array<ptrdiff_t, GST_VIDEO_MAX_PLANES> stride{};
};

// The planes of a frame that lies at `base` with the offsets and strides of `info`.
PlaneAddresses planes_at(const GstVideoInfo& info, uint8_t* base);

// How much of a plane holds samples.
int plane_rows(const GstVideoInfo& info, guint plane);
int plane_row_bytes(const GstVideoInfo& info, guint plane);

// Moves the planes' origin to pixel (x, y). Chroma is rounded down, and in YUY2 luma with it.
void crop_planes(const GstVideoInfo& info, int x, int y, PlaneAddresses& planes);

Image as_image(const GstVideoInfo& info, const PlaneAddresses& planes);

}  // namespace cudafilters
