#pragma once

#include "tools/denoise/video/picture.h"

namespace cudafilters::denoise::video {

struct EncoderChoice {
  Av<AVCodecContext> encoder;
  Losses losses;
  std::vector<std::string> notices;  // to tell if the work goes ahead
};

// Opens the encoder that --codec names. Without one, it is the input's codec, unless another keeps
// more in this container.  Throws Failure.
EncoderChoice choose_encoder(const Task& task, const Picture& picture, const Container& container,
                             const AVCodecParameters& original);

// What this frame has, beside its pixels, that the encoder would not carry.
Losses frame_losses(const Picture& picture, const AVFrame& frame, const AVCodecContext& encoder,
                    const Container& container);

}  // namespace cudafilters::denoise::video
