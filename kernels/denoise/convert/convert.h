// The stages that convert an image of any format to planes, and back.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/denoise/frame_noise.h"
#include "kernels/denoise/layout.h"

namespace cudafilters::denoise::convert {

void read(Executor& executor, const Layout& layout, const Image& in, const FrameNoise& noise,
          const Planes& out);

// Writes `in` less the noise that was removed, which is `noisy` less `clean`.
void write(Executor& executor, const Layout& layout, const Image& in, const Planes& noisy,
           const Planes& clean, const FrameNoise& noise, View view, const Image& out);

}  // namespace cudafilters::denoise::convert
