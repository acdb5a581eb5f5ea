#include "tools/denoise/video/frame_pool.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <utility>

namespace cudafilters::denoise::video {
namespace {

AVBufferRef* new_buffer(void* gpu_context, size_t bytes) {
  auto* context = static_cast<GstContext*>(gpu_context);
  void* pinned = context != nullptr ? common::allocate_pinned(context, bytes) : nullptr;
  if (pinned == nullptr) return av_buffer_alloc(bytes);
  const auto free = [](void* owner, uint8_t* memory) {
    common::free_pinned(static_cast<GstContext*>(owner), memory);
  };
  return av_buffer_create(static_cast<uint8_t*>(pinned), bytes, free, context, 0);
}

}  // namespace

Frame FramePool::frame_for(const AVFrame& model, AVPixelFormat format) {
  // Encoders read whole blocks and vectors, so there is room past the edges, as in FFmpeg's frames.
  constexpr int kRowAlignment = 64;  // bytes
  constexpr int kBlockSide = 32;
  const int width = FFALIGN(model.width, kBlockSide);
  const int height = FFALIGN(model.height, kBlockSide);
  const int size = av_image_get_buffer_size(format, width, height, kRowAlignment);
  check(size, "there is no room for a frame");
  if (std::exchange(size_, size) != size) {
    pool_.reset(allocated(av_buffer_pool_init2(size + kRowAlignment,
                                               gpu_ != nullptr ? gpu_->context.get() : nullptr,
                                               new_buffer, nullptr)));
  }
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
