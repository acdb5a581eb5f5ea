// GstVideoInfo's description of a pixel format, turned into the kernels' plane views.
#pragma once

#include <gst/video/video.h>

#include <array>

#include "kernels/core/image.h"

namespace cudafilters {

// Where a frame's memory planes lie, on the host or the device. A memory plane may interleave
// several components, as NV12's second does, whereas each Plane of an Image is one component.
struct PlaneAddresses {
  std::array<uint8_t*, GST_VIDEO_MAX_PLANES> data{};
  std::array<ptrdiff_t, GST_VIDEO_MAX_PLANES> stride{};
};

// The planes of a frame that lies at `base` with the offsets and strides of `info`.
PlaneAddresses planes_at(const GstVideoInfo& info, uint8_t* base);

// The part of a memory plane that holds samples, without padding.
int plane_rows(const GstVideoInfo& info, guint plane);
int plane_row_bytes(const GstVideoInfo& info, guint plane);

// Moves the planes' origin to pixel (x, y). Subsampled chroma rounds the origin down. Packed 4:2:2
// stores pixels in pairs, so there x is rounded down to even for luma too.
void crop_planes(const GstVideoInfo& info, int x, int y, PlaneAddresses& planes);

Image as_image(const GstVideoInfo& info, const PlaneAddresses& planes);

}  // namespace cudafilters
