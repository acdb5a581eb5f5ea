// The orthonormal cosine transform of one block, by one thread.
#pragma once

#include "kernels/denoise/bm3d/camera/lanes.h"
#include "kernels/denoise/bm3d/grid.h"

namespace cudafilters::denoise::camera {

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
  const int phase = min(turned, 32 - turned);
  return phase > 8 ? -kQuarterWave[16 - phase] : kQuarterWave[phase];
}

// Down the columns. Even frequencies see the sums of samples that mirror each other and odd ones
// their differences, which halves the products.
template <bool kIsInverse>
HOST_DEVICE Block transform_columns(const Block& in) {
  constexpr int kHalf = kBlock / 2;
  Block out;
  if constexpr (kIsInverse) {
    UNROLL
    for (int y = 0; y < kHalf; y++) {
      Eight parts[] = {in.rows[0] * cosine(0, y), in.rows[1] * cosine(1, y)};
      UNROLL
      for (int i = 2; i < kBlock; i++) parts[i % 2] = parts[i % 2] + in.rows[i] * cosine(i, y);
      out.rows[y] = parts[0] + parts[1];
      out.rows[kBlock - 1 - y] = parts[0] - parts[1];
    }
  } else {
    UNROLL
    for (int y = 0; y < kHalf; y++) {
      const Eight& mirror = in.rows[kBlock - 1 - y];
      const Eight parts[] = {in.rows[y] + mirror, in.rows[y] - mirror};
      UNROLL
      for (int i = 0; i < kBlock; i++) {
        const Eight term = parts[i % 2] * cosine(i, y);
        out.rows[i] = y == 0 ? term : out.rows[i] + term;
      }
    }
  }
  return out;
}

template <bool kIsInverse>
HOST_DEVICE Block transform_rows(const Block& in) {
#ifdef __CUDACC__
  // Among registers this costs nothing.
  const auto transposed = [](const Block& block) {
    Block turned;
    UNROLL
    for (int i = 0; i < kBlockSize; i++)
      turned.rows[i / kBlock][i % kBlock] = block.rows[i % kBlock][i / kBlock];
    return turned;
  };
  return transposed(transform_columns<kIsInverse>(transposed(in)));
#else
  const auto factor = [](int to, int from) {
    return kIsInverse ? cosine(from, to) : cosine(to, from);
  };
  Block out{};
  UNROLL
  for (int i = 0; i < kBlock; i++) {
    const Eight wave = {factor(0, i), factor(1, i), factor(2, i), factor(3, i),
                        factor(4, i), factor(5, i), factor(6, i), factor(7, i)};
    UNROLL
    for (int y = 0; y < kBlock; y++) out.rows[y] = out.rows[y] + wave * in.rows[y][i];
  }
  return out;
#endif
}

template <bool kIsInverse>
HOST_DEVICE Block cosine_transform(const Block& in) {
  return transform_columns<kIsInverse>(transform_rows<kIsInverse>(in));
}

HOST_DEVICE inline Block dct(const Block& samples) { return cosine_transform<false>(samples); }
HOST_DEVICE inline Block inverse_dct(const Block& spectrum) {
  return cosine_transform<true>(spectrum);
}

}  // namespace cudafilters::denoise::camera
