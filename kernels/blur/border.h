// What the blur reads past the edges of a surface.
#pragma once

#include "kernels/blur/blur.h"
#include "kernels/draw/surface.h"

namespace cudafilters::blur {

using draw::Rect;
using draw::Surface;

constexpr int kOutside = -1;

// Maps any position to the pixel that the border mode reads for it, from 0 up to `size`. Returns
// kOutside where the border is a constant zero.
HOST_DEVICE inline int border_index(int position, int size, Border border) {
  if (position >= 0 && position < size) return position;
  if (border == Border::kConstant) return kOutside;
  if (border == Border::kReplicate || size == 1) return position < 0 ? 0 : size - 1;
  const int repeated = border == Border::kReflect ? 1 : 0;
  const int period = 2 * (size - 1 + repeated);
  int phase = position < 0 ? -position - repeated : position;
  if (phase >= period) phase %= period;
  return phase < size ? phase : period - repeated - phase;
}

// Does the same for an index into a row of interleaved samples, and keeps the channel.
HOST_DEVICE inline int border_sample_index(int sample, const Surface& surface, Border border) {
  const int pixel = floor_div(sample, surface.channels);
  const int source = border_index(pixel, surface.width, border);
  return source == kOutside ? kOutside : sample + (source - pixel) * surface.channels;
}

}  // namespace cudafilters::blur
