// The basis of the orthonormal DCT of one block.
#pragma once

#include "kernels/denoise/planes.h"

namespace cudafilters::denoise {

HOST_DEVICE constexpr float cosine(int frequency, int sample) {
  // These are cos(pi i / 16) / 2.
  constexpr float kQuarterWave[] = {0.5F,        0.49039264F, 0.46193977F,
                                    0.41573481F, 0.35355339F, 0.27778512F,
                                    0.19134172F, 0.09754516F, 0};
  if (frequency == 0) return kQuarterWave[4];
  const int angle = frequency * (2 * sample + 1) % 32;
  const int phase = min(angle, 32 - angle);
  return phase > 8 ? -kQuarterWave[16 - phase] : kQuarterWave[phase];
}

}  // namespace cudafilters::denoise
