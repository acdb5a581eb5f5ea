#include "gst/memory/planes.h"

#include <algorithm>

namespace cudafilters {
namespace {

guint first_component(const GstVideoInfo& info, guint plane) {
  std::array<gint, GST_VIDEO_MAX_COMPONENTS> components{};
  gst_video_format_info_component(info.finfo, plane, components.data());
  return components[0];
}

}  // namespace

PlaneAddresses planes_at(const GstVideoInfo& info, uint8_t* base) {
  PlaneAddresses planes;
  for (guint i = 0; i < info.finfo->n_planes; i++) {
    planes.data[i] = base + info.offset[i];
    planes.stride[i] = info.stride[i];
  }
  return planes;
}

int plane_rows(const GstVideoInfo& info, guint plane) {
  return GST_VIDEO_INFO_COMP_HEIGHT(&info, first_component(info, plane));
}

int plane_row_bytes(const GstVideoInfo& info, guint plane) {
  int bytes = 0;
  for (guint i = 0; i < info.finfo->n_components; i++) {
    if (info.finfo->plane[i] != plane) continue;
    bytes = std::max(bytes, GST_VIDEO_INFO_COMP_WIDTH(&info, i) * info.finfo->pixel_stride[i]);
  }
  return bytes;
}

void crop_planes(const GstVideoInfo& info, int x, int y, PlaneAddresses& planes) {
  const GstVideoFormatInfo& format = *info.finfo;
  if (format.n_planes == 1) x = x >> format.w_sub[1] << format.w_sub[1];
  for (guint plane = 0; plane < format.n_planes; plane++) {
    const guint i = first_component(info, plane);
    planes.data[plane] += (y >> format.h_sub[i]) * planes.stride[plane] +
                          ptrdiff_t{x >> format.w_sub[i]} * format.pixel_stride[i];
  }
}

Image as_image(const GstVideoInfo& info, const PlaneAddresses& planes) {
  const GstVideoFormatInfo& format = *info.finfo;
  Image image;
  if (GST_VIDEO_INFO_IS_YUV(&info)) image.colour = Colour::kYuv;
  if (GST_VIDEO_INFO_IS_RGB(&info)) image.colour = Colour::kRgb;
  image.sample = {static_cast<int>(format.depth[0]), static_cast<int>(format.shift[0])};
  image.chroma_shift_x = static_cast<int>(format.w_sub[1]);
  image.chroma_shift_y = static_cast<int>(format.h_sub[1]);
  for (guint i = 0; i < format.n_components; i++) {
    // GStreamer 1.22 gives the offset of V in P010 and P016 as 1 byte, where it should be 2.
    const int offset = round_up(static_cast<int>(format.poffset[i]), image.sample.bytes());
    image.planes[i] = {planes.data[format.plane[i]] + offset, planes.stride[format.plane[i]],
                       format.pixel_stride[i], GST_VIDEO_INFO_COMP_WIDTH(&info, i),
                       GST_VIDEO_INFO_COMP_HEIGHT(&info, i)};
  }
  // The filler byte of RGBx and BGRx is at the one offset, of 0 to 3, that no colour has.
  if (image.colour == Colour::kRgb && format.n_components == 3 && format.pixel_stride[0] == 4) {
    image.planes[Image::kAlpha] = image.planes[0];
    image.planes[Image::kAlpha].data = planes.data[0] + (0 + 1 + 2 + 3 - format.poffset[0] -
                                                         format.poffset[1] - format.poffset[2]);
  }
  return image;
}

}  // namespace cudafilters
