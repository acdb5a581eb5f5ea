#include "gst/base/colour.h"

#include <algorithm>
#include <cmath>

namespace cudafilters {

std::array<int, 4> levels_of(guint32 argb, const GstVideoInfo& info) {
  const auto byte = [&](int index) { return static_cast<int>(argb >> (8 * index) & 0xff); };
  std::array values = {byte(2) / 255.0, byte(1) / 255.0, byte(0) / 255.0};
  if (!GST_VIDEO_INFO_IS_RGB(&info)) {
    double kr = 0;
    double kb = 0;
    // Grey formats have no matrix, and take BT.601.
    if (gst_video_color_matrix_get_Kr_Kb(info.colorimetry.matrix, &kr, &kb) == FALSE)
      gst_video_color_matrix_get_Kr_Kb(GST_VIDEO_COLOR_MATRIX_BT601, &kr, &kb);
    const auto [red, green, blue] = values;
    const double luma = green + kr * (red - green) + kb * (blue - green);
    values = {luma, (blue - luma) / (2 - 2 * kb), (red - luma) / (2 - 2 * kr)};
  }

  std::array<gint, GST_VIDEO_MAX_COMPONENTS> offset{};
  std::array<gint, GST_VIDEO_MAX_COMPONENTS> scale{};
  gst_video_color_range_offsets(info.colorimetry.range, info.finfo, offset.data(), scale.data());
  const int highest = (1 << GST_VIDEO_INFO_COMP_DEPTH(&info, 0)) - 1;
  const auto level = [&](int i) {
    return std::clamp(offset[i] + static_cast<int>(std::lround(values[i] * scale[i])), 0, highest);
  };
  return {level(0), level(1), level(2), static_cast<int>(std::lround(byte(3) / 255.0 * highest))};
}

}  // namespace cudafilters
