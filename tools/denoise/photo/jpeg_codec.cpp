#include "tools/denoise/photo/jpeg_codec.h"

#include <algorithm>

namespace cudafilters::denoise::photo {

JpegBand::JpegBand(const Image& image)
    : image_(image),
      stride_(GST_ROUND_UP_32(image.width())),
      samples_(stride_ * GST_VIDEO_INFO_N_PLANES(&image.info()) * 2 * DCTSIZE) {
  JSAMPROW next = samples_.data();
  for (size_t plane = 0; plane < rows_.size(); plane++) {
    const int count = plane == 0 ? DCTSIZE << image.info().finfo->h_sub[1] : DCTSIZE;
    for (int y = 0; y < count; y++, next += stride_) rows_[plane].push_back(next);
    planes_[plane] = rows_[plane].data();
  }
}

void JpegBand::store(int top) const {
  const GstVideoInfo* info = &image_.info();
  for (int plane = 0; plane < 3; plane++) {
    int y = top >> info->finfo->h_sub[plane];
    for (const JSAMPLE* row : rows_[plane]) {
      if (y == GST_VIDEO_INFO_COMP_HEIGHT(info, plane)) break;
      std::copy_n(row, GST_VIDEO_INFO_COMP_WIDTH(info, plane), image_.row(y++, plane));
    }
  }
}

// The padding repeats the edge, which costs the fewest bits and does not ring.
void JpegBand::load(int top) {
  const GstVideoInfo* info = &image_.info();
  for (int plane = 0; plane < 3; plane++) {
    const int width = GST_VIDEO_INFO_COMP_WIDTH(info, plane);
    const int last = GST_VIDEO_INFO_COMP_HEIGHT(info, plane) - 1;
    int y = top >> info->finfo->h_sub[plane];
    for (JSAMPROW row : rows_[plane]) {
      std::copy_n(image_.row(std::min(y++, last), plane), width, row);
      std::fill(row + width, row + GST_ROUND_UP_8(width), row[width - 1]);
    }
  }
}

}  // namespace cudafilters::denoise::photo
