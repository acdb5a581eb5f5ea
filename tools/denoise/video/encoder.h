#pragma once

#include <deque>
#include <functional>

#include "tools/denoise/video/picture.h"
#include "tools/denoise/video/pixels.h"

namespace cudafilters::denoise::video {

// Encodes frames, and gives the packets the frames' own times. The codec sees only frame numbers,
// because many cannot take a variable rate or a fine time base. Functions throw Failure.
class Encoder {
 public:
  Encoder(const Task& task, const Picture& picture, const Container& container,
          AVCodecContext& codec, std::function<void(Packet)> on_packet);

  void encode(Frame frame);
  void finish();

 private:
  struct Sent {
    int64_t time, duration;
    std::vector<uint8_t> dolby_vision;
  };

  void prepare(AVFrame& frame) const;
  void send(const AVFrame* frame);
  void restore_times(AVPacket& packet);

  const Task& task_;
  const Picture& picture_;
  const Container& container_;
  AVCodecContext& codec_;
  const std::function<void(Packet)> on_packet_;
  Converter converter_;
  std::deque<Sent> sent_;   // the frames that a packet may still refer to
  int64_t first_sent_ = 0;  // the number of the first of them
};

}  // namespace cudafilters::denoise::video
