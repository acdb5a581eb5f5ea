#include "tools/denoise/video/pixels.h"

#include <cstdlib>
#include <tuple>

namespace cudafilters::denoise::video {
namespace {

using Model = Sampling::Model;

Av<SwsContext> make_scaler(const AVFrame& from, const AVFrame& to) {
  const auto is_full = [](const AVFrame& frame) { return frame.color_range == AVCOL_RANGE_JPEG; };
  Av<SwsContext> scaler(allocated(sws_alloc_context()));
  // Samples are repeated and averaged, so a way there and back changes nothing.
  const int kernel =
      Sampling(format_of(to)).holds_chroma_of(Sampling(format_of(from))) ? SWS_POINT : SWS_AREA;
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, int>>{
           {"srcw", from.width},
           {"srch", from.height},
           {"src_format", from.format},
           {"src_range", is_full(from)},
           {"dstw", to.width},
           {"dsth", to.height},
           {"dst_format", to.format},
           {"dst_range", is_full(to)},
           {"sws_flags",
            kernel | SWS_BITEXACT | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP}})
    av_opt_set_int(scaler.get(), name, value, 0);
  check(sws_init_context(scaler.get(), nullptr, nullptr), "its pixel format cannot be converted");
  const int* matrix =
      sws_getCoefficients(from.colorspace == AVCOL_SPC_RGB ? to.colorspace : from.colorspace);
  constexpr int kOne = 1 << 16;
  sws_setColorspaceDetails(scaler.get(), matrix, is_full(from), matrix, is_full(to), 0, kOne, kOne);
  return scaler;
}

}  // namespace

Sampling::Sampling(AVPixelFormat format) {
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(format);
  const bool is_rgb = (layout.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
  model = is_rgb ? Model::kRgb : layout.nb_components < 3 ? Model::kGrey : Model::kYuv;
  for (int i = 0; i < layout.nb_components; i++) depth = std::max(depth, layout.comp[i].depth);
  chroma_shift_x = layout.log2_chroma_w;
  chroma_shift_y = layout.log2_chroma_h;
  has_alpha = (layout.flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
}

bool Sampling::holds_chroma_of(const Sampling& other) const {
  return other.model == Model::kGrey ||
         (model == other.model && chroma_shift_x <= other.chroma_shift_x &&
          chroma_shift_y <= other.chroma_shift_y);
}

bool Sampling::holds(const Sampling& other) const {
  return holds_chroma_of(other) && depth >= other.depth && (has_alpha || !other.has_alpha);
}

std::vector<AVPixelFormat> by_closeness(std::vector<AVPixelFormat> formats, AVPixelFormat wanted) {
  std::erase_if(formats, [](AVPixelFormat format) {
    return sws_isSupportedOutput(format) == 0 || format == AV_PIX_FMT_PAL8 ||
           std::string_view(av_get_pix_fmt_name(format)).starts_with("yuvj");
  });
  const Sampling goal(wanted);
  std::ranges::sort(formats, {}, [&](AVPixelFormat format) {
    const Sampling it(format);
    return std::tuple(!it.holds(goal), it.model == Model::kGrey && goal.model != Model::kGrey,
                      goal.has_alpha && !it.has_alpha, !it.holds_chroma_of(goal),
                      std::max(goal.depth - it.depth, 0), it.model != goal.model,
                      std::abs(it.chroma_shift_x - goal.chroma_shift_x) +
                          std::abs(it.chroma_shift_y - goal.chroma_shift_y),
                      it.depth, it.has_alpha, format != wanted, format);
  });
  return formats;
}

AVPixelFormat without_alpha_plane(AVPixelFormat format) {
  std::string name = av_get_pix_fmt_name(format);
  if (!name.starts_with("yuva")) return format;
  const AVPixelFormat opaque = av_get_pix_fmt(name.erase(3, 1).c_str());
  return opaque != AV_PIX_FMT_NONE ? opaque : format;
}

void drop_range_from_format(AVFrame& frame) {
  std::string name = av_get_pix_fmt_name(format_of(frame));
  if (!name.starts_with("yuvj")) return;
  frame.format = av_get_pix_fmt(name.erase(3, 1).c_str());
  frame.color_range = AVCOL_RANGE_JPEG;
}

Frame blank_frame(const AVFrame& model, AVPixelFormat format, int width, int height) {
  Frame frame = frame_like(model);
  frame->format = format;
  frame->width = width;
  frame->height = height;
  check(av_frame_get_buffer(frame.get(), 0), "there is no room for a frame");
  return frame;
}

std::pair<AVColorSpace, AVColorRange> colours_as(const AVFrame& frame, AVPixelFormat format) {
  const Model from = Sampling(format_of(frame)).model;
  const Model to = Sampling(format).model;
  if (to == Model::kRgb && from != to) return {AVCOL_SPC_RGB, AVCOL_RANGE_JPEG};
  if (from == Model::kRgb && from != to) return {AVCOL_SPC_BT709, AVCOL_RANGE_MPEG};
  // Grey has full range unless it says otherwise, whereas YUV has not.
  if (from == Model::kGrey && from != to && frame.color_range == AVCOL_RANGE_UNSPECIFIED)
    return {frame.colorspace, AVCOL_RANGE_JPEG};
  return {frame.colorspace, frame.color_range};
}

Frame Converter::convert(Frame frame, AVPixelFormat format) {
  if (format_of(*frame) == format) return frame;
  return scale(*frame, format, colours_as(*frame, format));
}

Frame Converter::convert(Frame frame, const AVCodecContext& encoder) {
  const bool narrows =
      frame->color_range == AVCOL_RANGE_JPEG && encoder.color_range == AVCOL_RANGE_MPEG;
  if (format_of(*frame) == encoder.pix_fmt && !narrows) return frame;
  return scale(*frame, encoder.pix_fmt, {encoder.colorspace, encoder.color_range});
}

Frame Converter::scale(const AVFrame& frame, AVPixelFormat format,
                       std::pair<AVColorSpace, AVColorRange> colours) {
  Frame result = results_.frame_for(frame, format);
  std::tie(result->colorspace, result->color_range) = colours;
  if (const std::pair formats(format_of(frame), format);
      formats != formats_ || frame.color_range != range_) {
    scaler_ = make_scaler(frame, *result);
    formats_ = formats;
    range_ = frame.color_range;
  }
  check(sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, result->data,
                  result->linesize),
        "a frame cannot be converted");
  return result;
}

}  // namespace cudafilters::denoise::video
