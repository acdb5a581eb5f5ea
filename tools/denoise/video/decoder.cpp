#include "tools/denoise/video/decoder.h"

extern "C" {
#include <libavutil/hwcontext.h>
}

#include "tools/common/failure.h"
#include "tools/denoise/video/losses.h"
#include "tools/denoise/video/pixels.h"

namespace cudafilters::denoise::video {
namespace {

const AVCodec* decoder_for(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* decoder = avcodec_find_decoder(id);
  // FFmpeg's own decoders ignore WebM's alpha.
  if (tag_of(stream.metadata, "alpha_mode") == "1" &&
      is_one_of(id, {AV_CODEC_ID_VP8, AV_CODEC_ID_VP9}))
    decoder = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
  if (decoder != nullptr) return decoder;
  throw common::Failure(std::string("FFmpeg has no decoder for its video (") +
                        avcodec_get_name(id) + ")");
}

}  // namespace

AVRational frame_rate_of(const Demuxer& input) {
  constexpr double kHighestRate = 999;  // a higher one is only the unit of the times
  for (const AVRational rate : {av_guess_frame_rate(&input.file(), &input.video(), nullptr),
                                input.video().avg_frame_rate}) {
    if (rate.num > 0 && rate.den > 0 && av_q2d(rate) <= kHighestRate) return rate;
  }
  const AVRational stated = input.video().avg_frame_rate;
  return stated.num > 0 && stated.den > 0 ? stated : AVRational{25, 1};
}

Av<AVBufferRef> open_nvdec(const common::Gpu* gpu, AVCodecID codec, const AVFrame& first) {
  if (gpu == nullptr || !is_one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP9}) ||
      !is_one_of(format_of(first), {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV420P10LE}) ||
      first.width % 2 != 0 || first.height % 2 != 0)
    return nullptr;
  Av<AVBufferRef> device(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
  if (!device) return nullptr;
  // With a context of its own, NVDEC and the filters would take turns on the GPU. The context is
  // the first member of AVCUDADeviceContext, whose header needs the CUDA toolkit.
  *static_cast<void**>(reinterpret_cast<AVHWDeviceContext*>(device->data)->hwctx) =
      common::driver_handle(gpu->context.get());
  if (av_hwdevice_ctx_init(device.get()) >= 0) return device;
  av_log(nullptr, AV_LOG_INFO, "NVDEC cannot be opened\n");
  return nullptr;
}

Decoder::Decoder(const Task& task, const Demuxer& input, const AVBufferRef* device, int threads)
    : task_(task),
      is_live_(input.is_live()),
      codec_(allocated(avcodec_alloc_context3(decoder_for(input.video())))),
      downloads_(task.gpu) {
  const AVStream& stream = input.video();
  check(avcodec_parameters_to_context(codec_.get(), stream.codecpar),
        "its video cannot be decoded");
  codec_->pkt_timebase = stream.time_base;
  codec_->thread_count = threads;
  codec_->opaque = &has_concealed_;
  // Otherwise the crop at the left edge is rounded.
  codec_->flags |= AV_CODEC_FLAG_UNALIGNED;
  // This decoder conceals nothing, and otherwise skips what it cannot read in silence.
  if (codec_->codec_id == AV_CODEC_ID_HEVC && !is_live_ && !drops(task, Part::kDamage))
    codec_->err_recognition |= AV_EF_EXPLODE;
  // libavcodec then prefers NVDEC, and goes on in software if that refuses the stream.
  if (device != nullptr) codec_->hw_device_ctx = allocated(av_buffer_ref(device));
  check(avcodec_open2(codec_.get(), nullptr, nullptr), "its video cannot be decoded");
  usual_duration_ =
      std::max<int64_t>(av_rescale_q(1, av_inv_q(frame_rate_of(input)), stream.time_base), 1);
}

bool Decoder::is_lossless([[maybe_unused]] const AVFrame& frame) const {
  const int properties = avcodec_descriptor_get(codec_->codec_id)->props;
  if ((properties & AV_CODEC_PROP_LOSSY) == 0) return (properties & AV_CODEC_PROP_LOSSLESS) != 0;

#ifdef AV_FRAME_FLAG_LOSSLESS  // from FFmpeg 8 on
  return (frame.flags & AV_FRAME_FLAG_LOSSLESS) != 0;
#else
  return (codec_->properties & FF_CODEC_PROPERTY_LOSSLESS) != 0;
#endif
}

void Decoder::check_decoded(int result) const {
  if (result >= 0) return;
  if (result == AVERROR(ENOMEM)) throw std::bad_alloc();
  if (codec_->pix_fmt == AV_PIX_FMT_CUDA && result != AVERROR_INVALIDDATA)
    throw common::Failure("the GPU fails to decode it (" + error_text(result) +
                          "). Try --set gpu=none.");
  accept_damage(task_, is_live_, "a frame cannot be decoded");
}

void Decoder::decode(const AVPacket* packet, const std::function<void(Frame)>& on_frame) {
  // An empty packet, with which Theora repeats a frame, would be taken for the end.
  if (packet != nullptr && packet->size == 0) return;
  check_decoded(avcodec_send_packet(codec_.get(), packet));
  for (;;) {
    Frame frame = new_frame();
    const int result = avcodec_receive_frame(codec_.get(), frame.get());
    if (has_concealed_.exchange(false) || frame->decode_error_flags != 0)
      check_decoded(AVERROR_INVALIDDATA);
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
    check_decoded(result);
    if (result < 0) continue;
    if (frame->hw_frames_ctx != nullptr) frame = downloaded(*frame);
    set_time(*frame);
    drop_range_from_format(*frame);
    on_frame(std::move(frame));
  }
}

Frame Decoder::downloaded(const AVFrame& frame) {
  const AVPixelFormat format =
      reinterpret_cast<AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format;
  Frame copy = downloads_.frame_for(frame, format);
  check(av_hwframe_transfer_data(copy.get(), &frame, 0), "a frame cannot be read from the GPU");
  if (last_time_ == AV_NOPTS_VALUE) av_log(nullptr, AV_LOG_INFO, "decoding with NVDEC\n");
  return copy;
}

// Raw streams have no times, AVI lacks the last few, and some recorders repeat one.
void Decoder::set_time(AVFrame& frame) {
  frame.pts = frame.best_effort_timestamp;
  if (last_time_ == AV_NOPTS_VALUE) {
    if (frame.pts == AV_NOPTS_VALUE) frame.pts = 0;
  } else if (frame.pts == AV_NOPTS_VALUE) {
    frame.pts = last_time_ + last_duration_;
  } else if (frame.pts <= last_time_) {
    frame.pts = last_time_ + 1;
    task_.report.notice("some frames are no later than the one before, and are moved after it");
  }
  if (duration_of(frame) <= 0) set_duration(frame, usual_duration_);
  last_time_ = frame.pts;
  last_duration_ = duration_of(frame);
}

}  // namespace cudafilters::denoise::video
