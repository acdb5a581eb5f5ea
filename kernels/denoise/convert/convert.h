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

// The result is `in` less the noise that was removed, so deep samples keep their precision.
struct Output {
  Image in;
  const float* sigmas = nullptr;
  View view = View::kResult;
  Image out;

  // Whether each component is one channel, and so can be written as soon as that is ready.
  [[nodiscard]] bool is_written_by_channel() const {
    return in.colour != Colour::kRgb && in.planes[Image::kAlpha].empty();
  }
};

// The noise that was removed is `noisy` less `clean`.
void write(Executor& executor, const Layout& layout, const Planes& noisy, const Planes& clean,
           const Output& output);

}  // namespace cudafilters::denoise::convert
