#pragma once

#include "tools/denoise/video/libav.h"

namespace cudafilters::denoise::video {

// Reuses the memory of frames. Fresh memory for each would cost more in page faults than filling
// it.
class FramePool {
 public:
  // A frame with the size, times and tags of `model`. It may outlast the pool.
  Frame frame_for(const AVFrame& model, AVPixelFormat format);

 private:
  Av<AVBufferPool> pool_;
  int size_ = 0;
};

}  // namespace cudafilters::denoise::video
