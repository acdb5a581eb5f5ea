#pragma once

#include "tools/denoise/task.h"

namespace cudafilters::denoise::video {

// Denoises the input's video and copies the rest. See docs/videos.md.
void denoise(const Task& task);

}  // namespace cudafilters::denoise::video
