#include "tools/denoise/video/filter_stage.h"

#include <gst/app/app.h>

#include <array>

namespace cudafilters::denoise::video {
namespace {

// Enough that the decoder, the elements and the encoder each have a frame and one that waits.
constexpr size_t kFramesUnderWay = 6;
constexpr int kAlphaPlane = 3;

// Formats with the same memory layout, by FFmpeg's and GStreamer's names. Packed 4:2:2 is left out,
// because it cannot be turned.
constexpr std::pair<const char*, const char*> kSameLayouts[] = {{"yuv420p", "I420"},
                                                                {"yuv422p", "Y42B"},
                                                                {"yuv444p", "Y444"},
                                                                {"yuv411p", "Y41B"},
                                                                {"nv12", "NV12"},
                                                                {"yuv420p10le", "I420_10LE"},
                                                                {"yuv422p10le", "I422_10LE"},
                                                                {"yuv444p10le", "Y444_10LE"},
                                                                {"p010le", "P010_10LE"},
                                                                {"yuv420p12le", "I420_12LE"},
                                                                {"yuv422p12le", "I422_12LE"},
                                                                {"yuv444p12le", "Y444_12LE"},
                                                                {"p016le", "P016_LE"},
                                                                {"yuv444p16le", "Y444_16LE"},
                                                                {"yuva420p", "A420"},
                                                                {"yuva420p10le", "A420_10LE"},
                                                                {"yuva422p10le", "A422_10LE"},
                                                                {"yuva444p10le", "A444_10LE"},
                                                                {"gray", "GRAY8"},
                                                                {"gray16le", "GRAY16_LE"},
                                                                {"rgb24", "RGB"},
                                                                {"bgr24", "BGR"},
                                                                {"rgb0", "RGBx"},
                                                                {"bgr0", "BGRx"},
                                                                {"rgba", "RGBA"},
                                                                {"bgra", "BGRA"},
                                                                {"argb", "ARGB"},
                                                                {"abgr", "ABGR"},
                                                                {"rgba64le", "RGBA64_LE"},
                                                                {"gbrp", "GBR"},
                                                                {"gbrp10le", "GBR_10LE"},
                                                                {"gbrp12le", "GBR_12LE"},
                                                                {"gbrap", "GBRA"},
                                                                {"gbrap10le", "GBRA_10LE"},
                                                                {"gbrap12le", "GBRA_12LE"}};

std::map<AVPixelFormat, GstVideoFormat> formats_taken_by(GstElement* element) {
  const Owned<GstPad> pad(gst_element_get_static_pad(element, "sink"));
  const Owned<GstCaps> taken(gst_pad_get_pad_template_caps(pad.get()));
  std::map<AVPixelFormat, GstVideoFormat> formats;
  for (const auto& [ffmpeg, gstreamer] : kSameLayouts) {
    const Owned<GstCaps> caps(
        gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, gstreamer, nullptr));
    if (gst_caps_can_intersect(caps.get(), taken.get()) != FALSE)
      formats.emplace(av_get_pix_fmt(ffmpeg), gst_video_format_from_string(gstreamer));
  }
  return formats;
}

// The buffer shares the frame's pixels. They are read-only, since the decoder predicts from them.
Owned<GstBuffer> wrap_frame(const AVFrame& frame, const GstVideoInfo& info) {
  Owned<GstBuffer> buffer(gst_buffer_new());
  std::array<gsize, GST_VIDEO_MAX_PLANES> offsets{};
  std::array<gint, GST_VIDEO_MAX_PLANES> strides{};
  const guint planes = GST_VIDEO_INFO_N_PLANES(&info);
  for (guint plane = 0; plane < planes; plane++) {
    const AVBufferRef* owner =
        av_frame_get_plane_buffer(const_cast<AVFrame*>(&frame), static_cast<int>(plane));
    const int rows = GST_VIDEO_INFO_COMP_HEIGHT(&info, plane);
    const gsize size = std::min<gsize>(static_cast<gsize>(frame.linesize[plane]) * rows,
                                       owner->data + owner->size - frame.data[plane]);
    offsets[plane] = gst_buffer_get_size(buffer.get());
    strides[plane] = frame.linesize[plane];
    gst_buffer_append_memory(
        buffer.get(),
        gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, frame.data[plane], size, 0, size,
                               allocated(av_buffer_ref(owner)), [](gpointer reference) {
                                 AvFree()(static_cast<AVBufferRef*>(reference));
                               }));
  }
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE,
                                 GST_VIDEO_INFO_FORMAT(&info), info.width, info.height, planes,
                                 offsets.data(), strides.data());
  if (fields_of(frame) != Fields::kProgressive)
    GST_BUFFER_FLAG_SET(buffer.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
  if (fields_of(frame) == Fields::kTopFirst)
    GST_BUFFER_FLAG_SET(buffer.get(), GST_VIDEO_BUFFER_FLAG_TFF);
  return buffer;
}

// Points the frame's planes at the sample's, which stay mapped for as long as FFmpeg needs them.
void share_pixels(GstSample* sample, AVFrame& frame) {
  GstVideoInfo info;
  auto mapped = std::make_unique<GstVideoFrame>();
  if (gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) == FALSE ||
      gst_video_frame_map(mapped.get(), &info, gst_sample_get_buffer(sample), GST_MAP_READ) ==
          FALSE)
    throw common::Failure("a denoised frame cannot be read");
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(mapped); plane++) {
    frame.data[plane] = static_cast<uint8_t*>(mapped->data[plane]);
    frame.linesize[plane] = GST_VIDEO_FRAME_PLANE_STRIDE(mapped, plane);
  }
  const auto unmap = [](void* opaque, uint8_t*) {
    const std::unique_ptr<GstVideoFrame> owned(static_cast<GstVideoFrame*>(opaque));
    gst_video_frame_unmap(owned.get());
  };
  frame.buf[0] = allocated(
      av_buffer_create(frame.data[0], info.size, unmap, mapped.release(), AV_BUFFER_FLAG_READONLY));
}

}  // namespace

FilterStage::FilterStage(const Task& task, const Picture& picture, AVRational time_base,
                         std::stop_token abandon)
    : task_(task),
      picture_(picture),
      time_base_(time_base),
      abandon_(std::move(abandon)),
      source_(pipeline_.add("appsrc", {{"format", "time"}, {"max-bytes", "0"}})),
      sink_(pipeline_.add("appsink", {{"caps", "video/x-raw"},
                                      {"sync", "false"},
                                      {"async", "false"},
                                      {"enable-last-sample", "false"}})),
      converter_(task.gpu) {
  filters_.emplace(pipeline_, task.options.filters, task.gpu);
  filters_->report_to(task.report);
  common::link({source_, filters_->first()});
  common::link({filters_->last(), sink_});
  formats_ = formats_taken_by(filters_->first());
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
}

// The elements do not denoise alpha, so a plane of it that they cannot take may go around them.
bool FilterStage::bypasses_alpha(AVPixelFormat format) const {
  return !formats_.contains(format) && without_alpha_plane(format) != format &&
         formats_.contains(without_alpha_plane(format)) && !task_.options.filters.has_mask();
}

// NVDEC's frames change their layout before the filters and not after them, because the thread that
// writes has the most to do.
AVPixelFormat FilterStage::working_format() const {
  const AVPixelFormat wanted = format_of(*picture_.result);
  if (bypasses_alpha(wanted)) return wanted;
  std::vector<AVPixelFormat> candidates;
  for (const auto& [format, name] : formats_) {
    const Sampling it(format);
    if (!picture_.turn.transposes || it.chroma_shift_x == it.chroma_shift_y)
      candidates.push_back(format);
  }
  const AVPixelFormat best = by_closeness(candidates, wanted).front();
  const std::string of_it =
      std::string(av_get_pix_fmt_name(wanted)) + ", which the filters do not take";
  Losses losses;
  if (Sampling(best).depth < Sampling(wanted).depth)
    losses.push_back({Part::kDepth, "the depth of " + of_it, ""});
  if (!Sampling(best).holds_chroma_of(Sampling(wanted)))
    losses.push_back({Part::kChroma, "the chroma of " + of_it, ""});
  if (Sampling(wanted).has_alpha && (!Sampling(best).has_alpha || !losses.empty()))
    losses = {{Part::kAlpha, "the alpha of " + of_it, ""}};
  accept(task_, losses);
  return best;
}

void FilterStage::set_caps(const AVFrame& frame) {
  const AVPixelFormat format = format_of(frame);
  // The mode is mixed so that each frame's flags count.
  gst_video_info_set_interlaced_format(
      &info_, formats_.at(bypasses_alpha(format) ? without_alpha_plane(format) : format),
      GST_VIDEO_INTERLACE_MODE_MIXED, frame.width, frame.height);
  info_.fps_n = picture_.rate.num;
  info_.fps_d = picture_.rate.den;
  if (frame.sample_aspect_ratio.num > 0) {
    info_.par_n = frame.sample_aspect_ratio.num;
    info_.par_d = frame.sample_aspect_ratio.den;
  }
  // What the frame does not say stays as is usual for its size. GStreamer would discard a range
  // that comes without a matrix.
  GstVideoColorimetry& colours = info_.colorimetry;
  if (frame.color_range != AVCOL_RANGE_UNSPECIFIED && !GST_VIDEO_INFO_IS_RGB(&info_))
    colours.range = frame.color_range == AVCOL_RANGE_JPEG ? GST_VIDEO_COLOR_RANGE_0_255
                                                          : GST_VIDEO_COLOR_RANGE_16_235;
  const GstVideoColorMatrix matrix = gst_video_color_matrix_from_iso(frame.colorspace);
  if (GST_VIDEO_INFO_IS_YUV(&info_) &&
      !is_one_of(matrix, {GST_VIDEO_COLOR_MATRIX_UNKNOWN, GST_VIDEO_COLOR_MATRIX_RGB}))
    colours.matrix = matrix;
  if (const auto transfer = gst_video_transfer_function_from_iso(frame.color_trc))
    colours.transfer = transfer;
  if (const auto primaries = gst_video_color_primaries_from_iso(frame.color_primaries))
    colours.primaries = primaries;
  gst_app_src_set_caps(GST_APP_SRC(source_), Owned<GstCaps>(gst_video_info_to_caps(&info_)).get());
}

void FilterStage::push(Frame frame) {
  const bool is_first = working_format_ == AV_PIX_FMT_NONE;
  if (is_first) working_format_ = working_format();
  frame = converter_.convert(std::move(frame), working_format_);
  // Turning also copies a frame that is stored from the bottom up, which GStreamer cannot take.
  if (picture_.turn != Turn{} || frame->linesize[0] < 0) frame = turned(*frame, picture_.turn);
  if (is_first) set_caps(*frame);

  Owned<GstBuffer> buffer = wrap_frame(*frame, info_);
  constexpr AVRational kNanoseconds{1, GST_SECOND};
  buffer->pts = av_rescale_q(std::max<int64_t>(frame->pts - picture_.first->pts, 0), time_base_,
                             kNanoseconds);
  buffer->duration = av_rescale_q(duration_of(*frame), time_base_, kNanoseconds);

  Frame rest = frame_like(*frame);
  rest->format = frame->format;
  rest->width = frame->width;
  rest->height = frame->height;
  if (bypasses_alpha(working_format_)) {
    rest->buf[1] = allocated(av_buffer_ref(av_frame_get_plane_buffer(frame.get(), kAlphaPlane)));
    rest->data[kAlphaPlane] = frame->data[kAlphaPlane];
    rest->linesize[kAlphaPlane] = frame->linesize[kAlphaPlane];
  }
  std::unique_lock lock(lock_);
  if (!has_room_.wait(lock, abandon_, [&] { return under_way_.size() < kFramesUnderWay; }))
    throw Interrupted();
  under_way_.push_back(std::move(rest));
  lock.unlock();
  gst_app_src_push_buffer(GST_APP_SRC(source_), buffer.release());
}

void FilterStage::push_end() { gst_app_src_end_of_stream(GST_APP_SRC(source_)); }

Owned<GstSample> FilterStage::pull_sample() {
  while (!abandon_.stop_requested()) {
    Owned<GstSample> sample(gst_app_sink_try_pull_sample(GST_APP_SINK(sink_), 50 * GST_MSECOND));
    if (const Owned<GstMessage> error = pipeline_.pop(GST_MESSAGE_ERROR, 0))
      throw common::failure_of(error.get());
    if (sample || gst_app_sink_is_eos(GST_APP_SINK(sink_)) != FALSE) return sample;
  }
  throw Interrupted();
}

Frame FilterStage::pull() {
  const Owned<GstSample> sample = pull_sample();
  const std::lock_guard lock(lock_);
  if (!sample != under_way_.empty())
    throw common::Failure("the filters have lost count of the frames");
  if (!sample) return nullptr;
  Frame frame = std::move(under_way_.front());
  under_way_.pop_front();
  has_room_.notify_one();
  share_pixels(sample.get(), *frame);
  return frame;
}

}  // namespace cudafilters::denoise::video
