#pragma once

#include "tools/denoise/video/libav.h"

namespace cudafilters::denoise::video {

// Whether a seekable Ogg file is cut off inside its last page. libavformat drops such a page in
// silence.
bool ends_within_ogg_page(AVIOContext& file);

}  // namespace cudafilters::denoise::video
