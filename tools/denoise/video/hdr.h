// HDR metadata in the bitstream, which FFmpeg 5.1's encoders do not take from a frame.
#pragma once

#include "tools/denoise/video/picture.h"

namespace cudafilters::denoise::video {

bool has_static_hdr(const Picture& picture);
// The mastering display and the light level, as items that each start with a colon, for the
// parameter string of this encoder. Empty if it has no such parameters.
std::string static_hdr_parameters(const Picture& picture, std::string_view encoder);

// Dolby Vision's metadata is one NAL unit after each frame, which can follow a new HEVC frame too.
void append_dolby_vision(Bytes rpu, AVPacket& packet);

// The dynamic metadata of this frame, or of its stream, that an encoder would not carry.
Losses dynamic_hdr_losses(const Picture& picture, const AVFrame& frame, AVCodecID encoder,
                          const Container& container);

}  // namespace cudafilters::denoise::video
