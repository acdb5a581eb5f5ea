#pragma once

#include <array>

#include "gst/owned.h"

namespace cudafilters::restream::stream {

// The words "NO SIGNAL", encoded once, so that a camera that is down needs no encoder.
class Slate {
 public:
  // A key frame of this size. Throws Failure.
  GstSample* next_frame(int width, int height);

 private:
  // Two frames take turns, because H.264 requires successive key frames to differ in idr_pic_id.
  std::array<Owned<GstSample>, 2> frames_;
  int width_ = 0, height_ = 0;
};

}  // namespace cudafilters::restream::stream
