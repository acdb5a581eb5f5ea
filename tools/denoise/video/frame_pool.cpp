#include "tools/denoise/video/frame_pool.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <utility>

namespace cudafilters::denoise::video {

Frame FramePool::frame_for(const AVFrame& model, AVPixelFormat format) {
  // Encoders read whole blocks and vectors, so there is room past the edges, as in FFmpeg's frames.
  constexpr int kRowAlignment = 64;  // bytes
  constexpr int kBlockSide = 32;
  const int width = FFALIGN(model.width, kBlockSide);
  const int height = FFALIGN(model.height, kBlockSide);
  const int size = av_image_get_buffer_size(format, width, height, kRowAlignment);
  check(size, "there is no room for a frame");
  if (std::exchange(size_, size) != size)
    pool_.reset(allocated(av_buffer_pool_init(size + kRowAlignment, nullptr)));
  Frame frame = frame_like(model);
  frame->format = format;
  frame->width = model.width;
  frame->height = model.height;
  frame->buf[0] = allocated(av_buffer_pool_get(pool_.get()));
  av_image_fill_arrays(frame->data, frame->linesize, frame->buf[0]->data, format, width, height,
                       kRowAlignment);
  return frame;
}

}  // namespace cudafilters::denoise::video
