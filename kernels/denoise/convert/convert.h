// The stages that convert an image of any format to planes, and back.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/denoise/frame_noise.h"

namespace cudafilters::denoise::convert {

// The noise that was removed is the difference between these.
struct Denoised {
  Planes before, after;
};

void read(Executor& executor, const Image& in, const FrameNoise& noise, const Planes& out);

// Writes `in` less the noise that was removed at both scales. `coarse` may be empty.
void write(Executor& executor, const Image& in, const Denoised& fine, const Denoised& coarse,
           const FrameNoise& noise, View view, const Image& out);

}  // namespace cudafilters::denoise::convert
