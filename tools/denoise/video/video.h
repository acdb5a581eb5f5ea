#pragma once

#include "tools/denoise/task.h"

namespace cudafilters::denoise::video {

void denoise(const Task& task);

}  // namespace cudafilters::denoise::video
