// The orthonormal DCT of one block: its basis, and the transform on the CPU.
#pragma once

#include "kernels/core/lanes.h"
#include "kernels/denoise/planes.h"

namespace cudafilters::denoise {

struct Block {
  F32x8 rows[kBlock];
};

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

// Even frequencies depend only on the sums of mirrored pairs of samples, and odd ones only on their
// differences. That halves the multiplications.
template <bool kIsInverse>
Block transform_columns(const Block& in) {
  constexpr int kHalf = kBlock / 2;
  Block out;
  if constexpr (kIsInverse) {
    UNROLL
    for (int y = 0; y < kHalf; y++) {
      F32x8 parts[] = {in.rows[0] * cosine(0, y), in.rows[1] * cosine(1, y)};
      UNROLL
      for (int i = 2; i < kBlock; i++) parts[i % 2] = parts[i % 2] + in.rows[i] * cosine(i, y);
      out.rows[y] = parts[0] + parts[1];
      out.rows[kBlock - 1 - y] = parts[0] - parts[1];
    }
  } else {
    UNROLL
    for (int y = 0; y < kHalf; y++) {
      const F32x8& mirror = in.rows[kBlock - 1 - y];
      const F32x8 parts[] = {in.rows[y] + mirror, in.rows[y] - mirror};
      UNROLL
      for (int i = 0; i < kBlock; i++) {
        const F32x8 term = parts[i % 2] * cosine(i, y);
        out.rows[i] = y == 0 ? term : out.rows[i] + term;
      }
    }
  }
  return out;
}

template <bool kIsInverse>
Block transform_rows(const Block& in) {
  const auto factor = [](int to, int from) {
    return kIsInverse ? cosine(from, to) : cosine(to, from);
  };
  Block stored = in;
  keep_in_memory(stored);
  Block out{};
  UNROLL
  for (int i = 0; i < kBlock; i++) {
    const F32x8 basis_row = {factor(0, i), factor(1, i), factor(2, i), factor(3, i),
                             factor(4, i), factor(5, i), factor(6, i), factor(7, i)};
    UNROLL
    for (int y = 0; y < kBlock; y++) out.rows[y] = out.rows[y] + basis_row * stored.rows[y][i];
  }
  return out;
}

template <bool kIsInverse>
Block cosine_transform(const Block& in) {
  return transform_columns<kIsInverse>(transform_rows<kIsInverse>(in));
}

inline Block dct(const Block& samples) { return cosine_transform<false>(samples); }
inline Block inverse_dct(const Block& spectrum) { return cosine_transform<true>(spectrum); }

}  // namespace cudafilters::denoise
