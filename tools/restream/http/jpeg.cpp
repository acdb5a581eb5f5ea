#include "tools/restream/http/jpeg.h"

#include <gst/app/app.h>
#include <gst/video/video.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tools/common/pipeline.h"

namespace cudafilters::restream::http {
namespace {

// High enough that the noise of a picture from before the denoiser survives.
constexpr const char* kQuality = "88";

class MappedFrame : public GstVideoFrame {
 public:
  MappedFrame(const GstVideoInfo& video, GstBuffer* pixels, GstMapFlags access) {
    if (!gst_video_frame_map(this, &video, pixels, access))
      throw common::Failure("the frame cannot be read");
  }
  ~MappedFrame() { gst_video_frame_unmap(this); }
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;
};

GstVideoInfo info_of(GstSample* frame) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(frame)))
    throw common::Failure("the frame is not raw video");
  // The converter changes neither of these, and a still picture has no use for them.
  info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  info.fps_n = 0;
  info.fps_d = 1;
  return info;
}

// JPEG is full-range BT.601. GstVideoConverter leaves the range alone when the matrix is the same,
// so it is asked to keep a limited range, which expand_range() then widens.
GstVideoInfo jpeg_info(const GstVideoInfo& source, int width, int height) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_I420, width, height);
  info.chroma_site = source.chroma_site;
  info.colorimetry = source.colorimetry;
  info.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
  if (info.colorimetry.range == GST_VIDEO_COLOR_RANGE_UNKNOWN) {
    info.colorimetry.range =
        GST_VIDEO_INFO_IS_YUV(&source) ? GST_VIDEO_COLOR_RANGE_16_235 : GST_VIDEO_COLOR_RANGE_0_255;
  }
  GstVideoAlignment whole_blocks{};
  whole_blocks.padding_right = GST_ROUND_UP_16(width) - width;
  gst_video_info_align(&info, &whole_blocks);
  return info;
}

// jpegenc reads whole blocks, so whatever follows a row would show at the picture's right edge.
void pad_rows(GstVideoFrame& picture) {
  for (int plane = 0; plane < 3; plane++) {
    const int width = GST_VIDEO_FRAME_COMP_WIDTH(&picture, plane);
    const int stride = picture.info.stride[plane];
    auto* row = static_cast<guint8*>(picture.data[plane]);
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT(&picture, plane); y++, row += stride)
      std::fill(row + width, row + stride, row[width - 1]);
  }
}

void expand_range(GstVideoFrame& picture) {
  for (int plane = 0; plane < 3; plane++) {
    std::array<guint8, 256> full{};
    for (int level = 0; level < 256; level++) {
      const double wide =
          plane == 0 ? (level - 16) * 255.0 / 219 : 128 + (level - 128) * 255.0 / 224;
      full[level] = std::lround(std::clamp(wide, 0.0, 255.0));
    }
    auto* samples = static_cast<guint8*>(picture.data[plane]);
    const int count = picture.info.stride[plane] * GST_VIDEO_FRAME_COMP_HEIGHT(&picture, plane);
    std::transform(samples, samples + count, samples, [&](guint8 level) { return full[level]; });
  }
}

// Scales the frame into so many rows of the picture.
void draw(GstSample* frame, GstVideoFrame& picture, int top, int height) {
  const MappedFrame source(info_of(frame), gst_sample_get_buffer(frame), GST_MAP_READ);
  GstVideoFrame rows = picture;
  rows.info.height = height;
  for (int plane = 0; plane < 3; plane++) {
    const ptrdiff_t row = plane == 0 ? top : top / 2;
    rows.data[plane] = static_cast<guint8*>(rows.data[plane]) + row * rows.info.stride[plane];
  }
  GstStructure* options = gst_structure_new(
      "options", GST_VIDEO_CONVERTER_OPT_RESAMPLER_METHOD, GST_TYPE_VIDEO_RESAMPLER_METHOD,
      GST_VIDEO_RESAMPLER_METHOD_LINEAR, GST_VIDEO_CONVERTER_OPT_DITHER_METHOD,
      GST_TYPE_VIDEO_DITHER_METHOD, GST_VIDEO_DITHER_NONE, nullptr);
  GstVideoConverter* converter = gst_video_converter_new(&source.info, &rows.info, options);
  if (converter == nullptr) throw common::Failure("the frame's format cannot be converted");
  gst_video_converter_frame(converter, &source, &rows);
  gst_video_converter_free(converter);
}

std::string compress(const GstVideoInfo& info, Owned<GstBuffer> picture) {
  const common::Pipeline pipeline;
  GstElement* source = pipeline.add("appsrc", {{"format", "time"}});
  GstElement* encoder = pipeline.add("jpegenc", {{"quality", kQuality}, {"idct-method", "islow"}});
  GstElement* sink = pipeline.add("appsink", {{"sync", "false"}, {"wait-on-eos", "false"}});
  common::link({source, encoder, sink});
  gst_app_src_set_caps(GST_APP_SRC(source), Owned<GstCaps>(gst_video_info_to_caps(&info)).get());
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  gst_app_src_push_buffer(GST_APP_SRC(source), picture.release());
  gst_app_src_end_of_stream(GST_APP_SRC(source));
  pipeline.run_to_eos();
  const Owned<GstSample> jpeg(gst_app_sink_pull_sample(GST_APP_SINK(sink)));
  if (!jpeg) throw common::Failure("jpegenc gave no picture");
  GstBuffer* buffer = gst_sample_get_buffer(jpeg.get());
  std::string bytes(gst_buffer_get_size(buffer), '\0');
  gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
  return bytes;
}

}  // namespace

std::string encode_jpeg(const std::vector<GstSample*>& frames, int max_width) {
  const GstVideoInfo source = info_of(frames.front());
  const int count = static_cast<int>(frames.size());
  const int width = std::min(source.width, max_width);
  int height = std::max(1, (source.height * width + source.width / 2) / source.width);
  // Two frames cannot share a row of chroma.
  if (count > 1) height = GST_ROUND_UP_2(height);

  GstVideoInfo info = jpeg_info(source, width, count * height);
  Owned<GstBuffer> pixels(gst_buffer_new_allocate(nullptr, info.size, nullptr));
  gst_buffer_add_video_meta_full(pixels.get(), GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_I420,
                                 info.width, info.height, 3, info.offset, info.stride);
  {
    MappedFrame picture(info, pixels.get(), GST_MAP_READWRITE);
    for (int i = 0; i < count; i++) draw(frames[i], picture, i * height, height);
    pad_rows(picture);
    if (info.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235) expand_range(picture);
  }
  info.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
  return compress(info, std::move(pixels));
}

}  // namespace cudafilters::restream::http
