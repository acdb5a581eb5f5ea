#pragma once

#include "tools/common/gpus.h"
#include "tools/denoise/video/libav.h"

namespace cudafilters::denoise::video {

// Reuses the memory of frames. Fresh memory for each would cost more in page faults than filling
// it.
class FramePool {
 public:
  // With a GPU, the memory is pinned for it. The GPU must outlast the frames.
  explicit FramePool(const common::Gpu* gpu = nullptr) : gpu_(gpu) {}

  // A frame with the size, times and tags of `model`. It may outlast the pool.
  Frame frame_for(const AVFrame& model, AVPixelFormat format);

 private:
  const common::Gpu* gpu_;
  Av<AVBufferPool> pool_;
  int size_ = 0;
};

}  // namespace cudafilters::denoise::video
