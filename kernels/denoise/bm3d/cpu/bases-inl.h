// The transforms of a block. The DCT and the wavelets are factored into butterflies. All leave out
// the factors that would normalise them. GroupFilter makes up for those while it shrinks.
#if defined(KERNELS_DENOISE_BM3D_CPU_BASES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELS_DENOISE_BM3D_CPU_BASES_INL_H
#undef KERNELS_DENOISE_BM3D_CPU_BASES_INL_H
#else
#define KERNELS_DENOISE_BM3D_CPU_BASES_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/bundle-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

struct Dct : FastDct {
  explicit Dct(const Pass& /*pass*/) {}
};

// On a period of 8, the biorthogonal 1.5 wavelet is Haar's with one lifting step at the finest
// level. Its other taps cancel.
class Wavelet {
 public:
  explicit Wavelet(const Pass& pass) : lift_(pass.basis == Basis::kBior ? 22.0F / 128 : 0) {}

  HWY_INLINE void forward(Line& x) const {
    Vector means[4];
    Vector details[4];
    for (size_t i = 0; i < 4; i++) butterfly(x[2 * i], x[2 * i + 1], means[i], details[i]);
    lift(means, details, lift_);
    butterfly(means[0], means[1], x[0], x[2]);
    butterfly(means[2], means[3], x[1], x[3]);
    butterfly(x[0], x[1], x[0], x[1]);
    for (int i = 0; i < 4; i++) x[4 + i] = details[i];
  }

  HWY_INLINE void inverse(Line& x) const {
    Vector means[4];
    const Vector details[] = {x[4], x[5], x[6], x[7]};
    butterfly(x[0], x[1], x[0], x[1]);
    butterfly(x[0], x[2], means[0], means[1]);
    butterfly(x[1], x[3], means[2], means[3]);
    lift(means, details, -lift_);
    for (size_t i = 0; i < 4; i++) butterfly(means[i], details[i], x[2 * i], x[2 * i + 1]);
  }

 private:
  HWY_INLINE static void lift(Vector (&means)[4], const Vector (&details)[4], float factor) {
    for (int i = 0; i < 2; i++) {
      const Vector slope = details[i + 1] - details[(i + 3) % 4];
      means[i] = plus(means[i], slope, factor);
      means[i + 2] = minus(means[i + 2], slope, factor);
    }
  }

  float lift_;
};

// Any other basis, by products with its matrices. Its first row is constant and the others sum to
// zero, which saves a quarter of the multiplications.
class Matrices {
 public:
  explicit Matrices(const Pass& pass) : transform_(pass.transform) {}

  HWY_INLINE void forward(Line& x) const {
    Line differences;
    UNROLL
    for (int i = 1; i < kBlock; i++) differences[i] = x[i] - x[0];
    x[0] = ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]));
    UNROLL
    for (int i = 1; i < kBlock; i++) {
      x[i] = differences[1] * splat(transform_.forward[i][1]);
      UNROLL
      for (int j = 2; j < kBlock; j++) x[i] = plus(x[i], differences[j], transform_.forward[i][j]);
    }
  }

  HWY_INLINE void inverse(Line& x) const {
    Line samples;
    samples[0] = x[0] * splat(kBlock);
    UNROLL
    for (int i = 1; i < kBlock; i++) {
      samples[i] = x[0];
      UNROLL
      for (int j = 1; j < kBlock; j++)
        samples[i] = plus(samples[i], x[j], transform_.inverse[i][j]);
      samples[0] -= samples[i];
    }
    for (int i = 0; i < kBlock; i++) x[i] = samples[i];
  }

 private:
  const Transform& transform_;
};

// Transforms the columns, transposes, and transforms the columns again. So a spectrum's rows are
// its horizontal frequencies.
template <typename Basis, bool kIsInverse>
void transform_slots(const Pass& pass, int count, Slots& slots) {
  const Basis basis(pass);
  const auto transform = [&](Line& line) HWY_ATTR {
    if constexpr (kIsInverse) return basis.inverse(line);
    basis.forward(line);
  };
  for (int slot = 0; slot < count; slot++) {
    Row* rows = slots[slot].rows;
    Line transposed[kRowVectors];
#pragma GCC unroll 2
    for (int x = 0; x < kRowVectors; x++) {
      Line line;
      for (int y = 0; y < kBlock; y++) line[y] = rows[y][x];
      transform(line);
      for (int y = 0; y < kBlock; y += kPiece) transpose(line + y);
      for (int y = 0; y < kBlock; y++) transposed[y / kPiece][x * kPiece + y % kPiece] = line[y];
    }
#pragma GCC unroll 2
    for (int x = 0; x < kRowVectors; x++) {
      transform(transposed[x]);
      for (int y = 0; y < kBlock; y++) rows[y][x] = transposed[x][y];
    }
  }
}

// Measures the factors that a basis leaves out.
template <typename Basis>
void measure_scales(const Basis& basis, const Transform& transform, float (&gains)[kBlock],
                    float (&round_trips)[kBlock]) {
  for (int frequency = 0; frequency < kBlock; frequency++) {
    Line line;
    for (int i = 0; i < kBlock; i++) line[i] = splat(transform.forward[frequency][i]);
    basis.forward(line);
    gains[frequency] = hn::GetLane(line[frequency]);
    for (int i = 0; i < kBlock; i++) line[i] = splat(i == frequency ? 1 : 0);
    basis.inverse(line);
    basis.forward(line);
    float intended = 0;
    for (int i = 0; i < kBlock; i++)
      intended += transform.forward[frequency][i] * transform.inverse[i][frequency];
    round_trips[frequency] = hn::GetLane(line[frequency]) / intended;
  }
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
