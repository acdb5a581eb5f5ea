// What the blur reads past the edges of a surface.
#pragma once

#include "kernels/blur/blur.h"
#include "kernels/draw/surface.h"

namespace cudafilters::blur {

using draw::Rect;
using draw::Surface;

constexpr int kOutside = -1;

// The position within 0 to `size` that stands for `position`, or kOutside where that is zero.
HOST_DEVICE inline int fold(int position, int size, Border border) {
  if (position >= 0 && position < size) return position;
  if (border == Border::kConstant) return kOutside;
  if (border == Border::kReplicate || size == 1) return position < 0 ? 0 : size - 1;
  const int repeated = border == Border::kReflect ? 1 : 0;
  const int period = 2 * (size - 1 + repeated);
  int phase = position < 0 ? -position - repeated : position;
  if (phase >= period) phase %= period;
  return phase < size ? phase : period - repeated - phase;
}

// The same for a row's samples, which keep their channel.
HOST_DEVICE inline int fold_sample(int sample, const Surface& surface, Border border) {
  const int pixel = floor_div(sample, surface.channels);
  const int folded = fold(pixel, surface.width, border);
  return folded == kOutside ? kOutside : sample + (folded - pixel) * surface.channels;
}

}  // namespace cudafilters::blur
