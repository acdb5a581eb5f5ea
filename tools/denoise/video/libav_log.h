// FFmpeg's log goes to GStreamer's, as the category libav, and not to the terminal. It is also the
// only place where some demuxers and decoders tell of damage.
#pragma once

#include <atomic>

namespace cudafilters::denoise::video {

// The `opaque` field of a demuxer or a decoder may point to one, which is then set on damage.
using DamageFlag = std::atomic<bool>;

void capture_libav_log();

}  // namespace cudafilters::denoise::video
