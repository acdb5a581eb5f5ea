#include "tools/denoise/video/turn.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <array>
#include <cstring>

#include "tools/denoise/video/pixels.h"

namespace cudafilters::denoise::video {
namespace {

struct PlaneWalk {
  const uint8_t* start;      // the source of the result's first pixel
  ptrdiff_t step_x, step_y;  // in the source, for one step in the result
};

template <size_t kPixelSize>
void copy_walk(PlaneWalk from, uint8_t* to, ptrdiff_t stride, int width, int height) {
  // In strips this narrow, a transposition reads rows that are still in the cache.
  constexpr int kStrip = 64;
  for (int left = 0; left < width; left += kStrip) {
    for (int y = 0; y < height; y++) {
      for (int x = left; x < std::min(left + kStrip, width); x++)
        std::memcpy(to + y * stride + x * kPixelSize,
                    from.start + y * from.step_y + x * from.step_x, kPixelSize);
    }
  }
}

// By the size of a pixel, less one.
constexpr std::array kWalkCopiers{copy_walk<1>, copy_walk<2>, copy_walk<3>, copy_walk<4>,
                                  copy_walk<5>, copy_walk<6>, copy_walk<7>, copy_walk<8>};

}  // namespace

GstVideoOrientationMethod Turn::method() const {
  constexpr std::array kMethods{GST_VIDEO_ORIENTATION_IDENTITY, GST_VIDEO_ORIENTATION_HORIZ,
                                GST_VIDEO_ORIENTATION_VERT,     GST_VIDEO_ORIENTATION_180,
                                GST_VIDEO_ORIENTATION_UL_LR,    GST_VIDEO_ORIENTATION_90R,
                                GST_VIDEO_ORIENTATION_90L,      GST_VIDEO_ORIENTATION_UR_LL};
  return kMethods[(transposes ? 4 : 0) + (mirrors_y ? 2 : 0) + (mirrors_x ? 1 : 0)];
}

std::optional<Turn> turn_of(Bytes display_matrix) {
  std::array<int32_t, 9> matrix{};
  if (display_matrix.size() < sizeof(matrix)) return Turn{};
  std::memcpy(matrix.data(), display_matrix.data(), sizeof(matrix));
  // The pixel at (x, y) is shown at (ax + cy, bx + dy).
  const auto [a, b, c, d] = std::array{matrix[0], matrix[1], matrix[3], matrix[4]};
  if (b == 0 && c == 0) return Turn{false, a < 0, d < 0};
  if (a == 0 && d == 0) return Turn{true, c < 0, b < 0};
  return std::nullopt;
}

void turn_description(const AVFrame& frame, Turn turn, AVFrame& result) {
  result.width = turn.transposes ? frame.height : frame.width;
  result.height = turn.transposes ? frame.width : frame.height;
  if (turn.transposes && frame.sample_aspect_ratio.num != 0)
    result.sample_aspect_ratio = av_inv_q(frame.sample_aspect_ratio);
  if (turn.mirrors_y && frame.height % 2 == 0 && fields_of(frame) != Fields::kProgressive)
    set_fields(result,
               fields_of(frame) == Fields::kTopFirst ? Fields::kBottomFirst : Fields::kTopFirst);
}

Frame turned(const AVFrame& frame, Turn turn) {
  Frame result = blank_frame(frame, format_of(frame), turn.transposes ? frame.height : frame.width,
                             turn.transposes ? frame.width : frame.height);
  const AVPixFmtDescriptor* layout = av_pix_fmt_desc_get(format_of(frame));
  std::array<int, 4> pixel_sizes{};
  av_image_fill_max_pixsteps(pixel_sizes.data(), nullptr, layout);
  for (int plane = 0; plane < av_pix_fmt_count_planes(format_of(frame)); plane++) {
    const bool is_chroma = plane == 1 || plane == 2;
    const int width = AV_CEIL_RSHIFT(result->width, is_chroma ? layout->log2_chroma_w : 0);
    const int height = AV_CEIL_RSHIFT(result->height, is_chroma ? layout->log2_chroma_h : 0);
    PlaneWalk walk{frame.data[plane], pixel_sizes[plane], frame.linesize[plane]};
    if (turn.transposes) std::swap(walk.step_x, walk.step_y);
    if (turn.mirrors_x) walk = {walk.start + (width - 1) * walk.step_x, -walk.step_x, walk.step_y};
    if (turn.mirrors_y) walk = {walk.start + (height - 1) * walk.step_y, walk.step_x, -walk.step_y};
    kWalkCopiers.at(pixel_sizes[plane] - 1)(walk, result->data[plane], result->linesize[plane],
                                            width, height);
  }
  turn_description(frame, turn, *result);
  return result;
}

}  // namespace cudafilters::denoise::video
