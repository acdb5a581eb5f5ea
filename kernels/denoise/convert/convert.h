// The stages that convert an image of any format to planes, and back.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/denoise/denoise.h"
#include "kernels/denoise/layout.h"

namespace cudafilters::denoise::convert {

// `sigmas` has each channel's, in the back end's memory. They decide the overshoot of clipped
// samples, and a frame is written with those that it was read with.
void read(Executor& executor, const Layout& layout, const Image& in, const float* sigmas,
          const Planes& out);

// Writes `in` less the noise that was removed, which is `noisy` less `clean`.
void write(Executor& executor, const Layout& layout, const Image& in, const Planes& noisy,
           const Planes& clean, const float* sigmas, View view, const Image& out);

}  // namespace cudafilters::denoise::convert
