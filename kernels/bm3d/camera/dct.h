// The orthonormal cosine transform of one block, by one thread.
#pragma once

#include "kernels/bm3d/camera/lanes.h"
#include "kernels/bm3d/grid.h"

namespace cudafilters::bm3d::camera {

struct Block {
  Eight rows[kBlock];
};

HOST_DEVICE constexpr float cosine(int frequency, int sample) {
  // cos(pi i / 16) / 2
  constexpr float kQuarterWave[] = {0.5F,        0.49039264F, 0.46193977F,
                                    0.41573481F, 0.35355339F, 0.27778512F,
                                    0.19134172F, 0.09754516F, 0};
  if (frequency == 0) return kQuarterWave[4];
  const int turned = frequency * (2 * sample + 1) % 32;
  const int phase = lesser(turned, 32 - turned);
  return phase > 8 ? -kQuarterWave[16 - phase] : kQuarterWave[phase];
}

template <bool kIsInverse>
HOST_DEVICE Block cosine_transform(const Block& in) {
  const auto factor = [](int to, int from) {
    return kIsInverse ? cosine(from, to) : cosine(to, from);
  };
  Block across{};
  UNROLL
  for (int i = 0; i < kBlock; i++) {
    const Eight wave = {factor(0, i), factor(1, i), factor(2, i), factor(3, i),
                        factor(4, i), factor(5, i), factor(6, i), factor(7, i)};
    UNROLL
    for (int y = 0; y < kBlock; y++) across.rows[y] = across.rows[y] + wave * in.rows[y][i];
  }
  Block out{};
  UNROLL
  for (int y = 0; y < kBlock; y++) {
    UNROLL
    for (int i = 0; i < kBlock; i++) out.rows[y] = out.rows[y] + across.rows[i] * factor(y, i);
  }
  return out;
}

HOST_DEVICE inline Block dct(const Block& samples) { return cosine_transform<false>(samples); }
HOST_DEVICE inline Block inverse_dct(const Block& spectrum) {
  return cosine_transform<true>(spectrum);
}

}  // namespace cudafilters::bm3d::camera
