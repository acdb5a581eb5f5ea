// The encoders, and how each is set up.
#pragma once

#include "tools/denoise/video/picture.h"

namespace cudafilters::denoise::video {

struct EncoderRequest {
  const Picture& picture;
  const Container& container;
  const AVCodecParameters& original;
  int quality;  // from 1 to 100
  bool is_lossless;
};

// The codec for a name that --codec was given. Throws Failure.
AVCodecID codec_named(const std::string& name);
// The installed encoders that are known to give a good picture, best first.
std::vector<const AVCodec*> encoders_of(AVCodecID codec);
std::vector<AVPixelFormat> formats_for(const AVCodec& encoder);

bool has_quality_setting(const AVCodec& encoder);
bool can_be_lossless(const AVCodec& encoder);
bool codes_fields(AVCodecID codec);
// Whether a player would read YUV of this codec in this container with the right range or matrix.
bool holds_full_range(AVCodecID codec, const Container& container);
bool holds_matrix(AVCodecID codec, const Container& container, AVColorSpace matrix);

// Its time base is one frame. Null if the encoder refuses the picture.
Av<AVCodecContext> open_encoder(const AVCodec& encoder, AVPixelFormat format,
                                const EncoderRequest& request);

}  // namespace cudafilters::denoise::video
