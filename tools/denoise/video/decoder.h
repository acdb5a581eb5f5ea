#pragma once

#include <functional>

#include "tools/denoise/video/demuxer.h"
#include "tools/denoise/video/frame_pool.h"

namespace cudafilters::denoise::video {

// Decodes the demuxer's video. NVDEC is used through libavcodec, which still parses the stream, so
// a frame has the same time and side data as from software. Functions throw Failure.
class Decoder {
 public:
  // `device` is from open_nvdec(), or null for software.
  Decoder(const Task& task, const Demuxer& input, const AVBufferRef* device, int threads);

  // A null packet drains it. The frames are in system memory, and their times rise.
  void decode(const AVPacket* packet, const std::function<void(Frame)>& on_frame);
  [[nodiscard]] bool is_lossless(const AVFrame& frame) const;

 private:
  void check_decoded(int result) const;
  Frame downloaded(const AVFrame& frame);
  void set_time(AVFrame& frame);

  const Task& task_;
  const bool is_live_;
  DamageFlag has_concealed_ = false;
  Av<AVCodecContext> codec_;
  FramePool downloads_;
  int64_t usual_duration_ = 1;
  int64_t last_time_ = AV_NOPTS_VALUE, last_duration_ = 0;
};

// Null if there is no GPU, or if NVDEC would not give this video's pixels exactly.
Av<AVBufferRef> open_nvdec(const common::Gpu* gpu, AVCodecID codec, const AVFrame& first);

// A rate that is usable even if the file states none.
AVRational frame_rate_of(const Demuxer& input);

}  // namespace cudafilters::denoise::video
