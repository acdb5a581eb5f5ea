#pragma once

#include <array>

#include "gst/owned.h"

namespace cudafilters::restream {

// The words "NO SIGNAL", encoded once, so that a camera that is away costs nothing.
class Slate {
 public:
  // A key frame of this size. Throws Failure.
  GstSample* next_frame(int width, int height);

 private:
  // Two, because H.264 numbers successive key frames differently.
  std::array<Owned<GstSample>, 2> frames_;
  int width_ = 0, height_ = 0;
};

}  // namespace cudafilters::restream
