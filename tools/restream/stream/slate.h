#pragma once

#include <array>
#include <future>

#include "gst/owned.h"
#include "tools/common/video_codec.h"

namespace cudafilters::restream::stream {

// The words "NO SIGNAL", encoded once, so that a camera that is down needs no encoder.
class Slate {
 public:
  // Two frames take turns, because H.264 requires successive key frames to differ in idr_pic_id.
  using Frames = std::array<Owned<GstSample>, 2>;

  explicit Slate(common::VideoCodec codec) : codec_(codec) {}

  // A key frame of this size, or null while another thread is still encoding it. Throws Failure.
  GstSample* next_frame(int width, int height);

 private:
  common::VideoCodec codec_;
  Frames frames_;
  std::future<Frames> next_frames_;
  int width_ = 0, height_ = 0;
};

}  // namespace cudafilters::restream::stream
