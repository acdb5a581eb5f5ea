// What becomes of each stream of the input, beside the video that is denoised.
#pragma once

#include "tools/denoise/video/container.h"
#include "tools/denoise/video/losses.h"

namespace cudafilters::denoise::video {

// Adds the stream to the output, and returns the one that its packets go to. Without one, it is an
// attached cover, a loss, a notice or what --drop asks for.
AVStream* carry_stream(const Task& task, const AVFormatContext& input, const AVStream& stream,
                       const Container& container, const AVCodecContext& video,
                       AVFormatContext& output, Losses& losses);

// For a stream that appears after the output's header is written. Throws Failure if it matters.
void accept_late_stream(const Task& task, const AVFormatContext& input, const AVStream& stream);

}  // namespace cudafilters::denoise::video
