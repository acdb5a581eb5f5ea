#include "tools/denoise/video/video.h"

#include "tools/common/failure.h"

namespace cudafilters::denoise::video {

void denoise(const Task& /*task*/) { throw common::Failure("videos are not supported yet"); }

}  // namespace cudafilters::denoise::video
