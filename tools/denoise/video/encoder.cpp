#include "tools/denoise/video/encoder.h"

#include <utility>

#include "tools/denoise/video/codec_choice.h"
#include "tools/denoise/video/hdr.h"

namespace cudafilters::denoise::video {

Encoder::Encoder(const Task& task, const Picture& picture, const Container& container,
                 AVCodecContext& codec, std::function<void(Packet)> on_packet)
    : task_(task),
      picture_(picture),
      container_(container),
      codec_(codec),
      on_packet_(std::move(on_packet)) {}

void Encoder::encode(Frame frame) {
  accept(task_, frame_losses(picture_, *frame, codec_, container_));
  const bool keeps_dolby_vision =
      codec_.codec_id == AV_CODEC_ID_HEVC && !drops(task_, Part::kDynamicHdr);
  if (!keeps_dolby_vision && codec_.codec_id == AV_CODEC_ID_HEVC &&
      !side_data_of(*frame, AV_FRAME_DATA_DOVI_RPU_BUFFER).empty())
    tell_of_drop(task_, Part::kDynamicHdr, "Dolby Vision");
  if (drops(task_, Part::kCaptions) && !side_data_of(*frame, AV_FRAME_DATA_A53_CC).empty())
    tell_of_drop(task_, Part::kCaptions, "the closed captions");
  const Bytes rpu =
      keeps_dolby_vision ? side_data_of(*frame, AV_FRAME_DATA_DOVI_RPU_BUFFER) : Bytes();
  sent_.push_back({frame->pts, duration_of(*frame), {rpu.begin(), rpu.end()}});

  frame = converter_.convert(std::move(frame), codec_);
  // FFmpeg's own encoders count on the alignment and the padding of its own frames. This copies one
  // of GStreamer's, which is read-only.
  if (codec_.codec->wrapper_name == nullptr && !container_.is_y4m())
    check(av_frame_make_writable(frame.get()), "there is no room for a frame");
  prepare(*frame);
  send(frame.get());
}

void Encoder::finish() { send(nullptr); }

void Encoder::prepare(AVFrame& frame) const {
  frame.pts = first_sent_ + std::ssize(sent_) - 1;
  set_duration(frame, 1);
  frame.pict_type = AV_PICTURE_TYPE_NONE;
  frame.quality = codec_.global_quality;
  frame.sample_aspect_ratio = codec_.sample_aspect_ratio;
  // x264 would take a progressive frame among interlaced ones for a change of field order.
  if (codec_.field_order == AV_FIELD_PROGRESSIVE || fields_of(frame) == Fields::kProgressive)
    set_fields(frame, fields_of(*picture_.result));
  // The rest describes the old bitstream, is carried in another way, or may hold a thumbnail.
  for (int i = frame.nb_side_data; i-- > 0;) {
    if (i >= frame.nb_side_data) continue;
    const AVFrameSideDataType type = frame.side_data[i]->type;
    const bool is_kept = type == AV_FRAME_DATA_A53_CC
                             ? !drops(task_, Part::kCaptions)
                             : is_one_of(type, {AV_FRAME_DATA_STEREO3D, AV_FRAME_DATA_AFD,
                                                AV_FRAME_DATA_ICC_PROFILE});
    if (!is_kept) av_frame_remove_side_data(&frame, type);
  }
}

void Encoder::send(const AVFrame* frame) {
  check(avcodec_send_frame(&codec_, frame), "a frame cannot be encoded");
  for (;;) {
    Packet packet = new_packet();
    const int result = avcodec_receive_packet(&codec_, packet.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
    check(result, "a frame cannot be encoded");
    restore_times(*packet);
    on_packet_(std::move(packet));
  }
}

void Encoder::restore_times(AVPacket& packet) {
  const int64_t decoded = packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
  for (; first_sent_ < decoded && sent_.size() > 1; first_sent_++) sent_.pop_front();
  const Sent& shown = sent_.at(packet.pts - first_sent_);
  packet.pts = shown.time;
  packet.duration = shown.duration;
  // With reordering, the first packets are decoded before the first frame's time.
  packet.dts = sent_.front().time + (decoded - first_sent_) * sent_.front().duration;
  if (!shown.dolby_vision.empty()) append_dolby_vision(shown.dolby_vision, packet);
}

}  // namespace cudafilters::denoise::video
