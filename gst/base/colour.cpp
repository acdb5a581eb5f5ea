#include "gst/base/colour.h"

#include <algorithm>
#include <cmath>

namespace cudafilters {

std::array<int, 4> levels_of(guint32 argb, const GstVideoInfo& info) {
  const auto byte = [&](int index) { return static_cast<int>(argb >> (8 * index) & 0xff); };
  std::array values = {byte(2) / 255.0, byte(1) / 255.0, byte(0) / 255.0};
  if (!GST_VIDEO_INFO_IS_RGB(&info)) {
    double red_share = 0;
    double blue_share = 0;
    // Grey names no matrix.
    if (gst_video_color_matrix_get_Kr_Kb(info.colorimetry.matrix, &red_share, &blue_share) == FALSE)
      gst_video_color_matrix_get_Kr_Kb(GST_VIDEO_COLOR_MATRIX_BT601, &red_share, &blue_share);
    const auto [red, green, blue] = values;
    const double luma = green + red_share * (red - green) + blue_share * (blue - green);
    values = {luma, (blue - luma) / (2 - 2 * blue_share), (red - luma) / (2 - 2 * red_share)};
  }

  std::array<gint, GST_VIDEO_MAX_COMPONENTS> offset{};
  std::array<gint, GST_VIDEO_MAX_COMPONENTS> scale{};
  gst_video_color_range_offsets(info.colorimetry.range, info.finfo, offset.data(), scale.data());
  const auto level = [&](int i) {
    return std::clamp(offset[i] + static_cast<int>(std::lround(values[i] * scale[i])), 0,
                      (1 << GST_VIDEO_INFO_COMP_DEPTH(&info, 0)) - 1);
  };
  return {level(0), level(1), level(2), byte(3)};
}

}  // namespace cudafilters
