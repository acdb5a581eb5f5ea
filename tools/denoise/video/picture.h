#pragma once

#include "tools/denoise/video/container.h"
#include "tools/denoise/video/demuxer.h"
#include "tools/denoise/video/losses.h"
#include "tools/denoise/video/turn.h"

namespace cudafilters::denoise::video {

// What the video is like. Much of this is in the bitstream, so it takes a decoded frame to know.
struct Picture {
  Frame first;  // with the container's tags added
  AVRational rate{};
  bool is_lossless = false;
  // What is done to the pixels, because of a mask or because the output has no tag for it.
  Turn turn;
  // The side data for the output's stream.
  std::map<AVPacketSideDataType, std::vector<uint8_t>> side_data;

  // The frames that the encoder is given are like this one, which has no pixels.
  Frame result;
};

// Decodes the first frame, and rewinds the input. Throws Failure or Interrupted.
Picture survey(const Task& task, Demuxer& input, const Container& container);

// Gives a frame what only its container says, and checks that it is still like the first.
void complete(const Task& task, const Picture& picture, const Demuxer& input, AVFrame& frame);

}  // namespace cudafilters::denoise::video
