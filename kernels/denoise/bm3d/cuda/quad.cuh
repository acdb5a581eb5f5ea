// A quad is four neighbouring samples of an image's plane. This loads and stores one as a single
// word, whatever the plane's layout.
#pragma once

#include "kernels/denoise/bm3d/cuda/samples.cuh"
#include "kernels/denoise/convert/samples.h"

namespace cudafilters::denoise::bm3d::cuda {

// Kernels that touch the picture are compiled for bytes, and for deep samples.
template <bool kIsDeep>
struct Depth {
  using Word = std::conditional_t<kIsDeep, uint64_t, uint32_t>;
  static constexpr int kBytes = sizeof(Word) / kQuad;
  static constexpr int kBits = 8 * kBytes;

  SampleFormat sample;

  __device__ explicit Depth(const Image& image) : sample(kIsDeep ? image.sample : SampleFormat{}) {}

  [[nodiscard]] __device__ static int stored(Word quad, int index) {
    return quad >> kBits * index & (1 << kBits) - 1;
  }
  [[nodiscard]] __device__ int level(Word quad, int index) const {
    return min(stored(quad, index) >> sample.shift, sample.highest());
  }
  [[nodiscard]] __device__ Word shifted_to(int level, int index) const {
    return static_cast<Word>(level << sample.shift) << kBits * index;
  }
};

// The quads from `x` on in each row. Past the right edge, loads are mirrored and stores dropped.
template <bool kIsDeep>
class QuadColumn {
 public:
  using Word = typename Depth<kIsDeep>::Word;

  __device__ QuadColumn(const Plane& plane, int x)
      : plane_(plane),
        x_(x),
        inside_(x + kQuad <= plane.width),
        is_word_(inside_ && plane.step == Depth<kIsDeep>::kBytes &&
                 (reinterpret_cast<uintptr_t>(plane.data) | plane.stride) % sizeof(Word) == 0) {}

  __device__ Word load(int y) const {
    if (!inside_) return load_mirrored(&plane_.at(0, y), plane_.step, plane_.width, x_);
    const uint8_t* first = &plane_.at(x_, y);
    if (is_word_) return *reinterpret_cast<const Word*>(first);
    Word quad = 0;
#pragma unroll
    for (int i = 0; i < kQuad; i++) quad |= load_one(first + i * plane_.step, i);
    return quad;
  }

  __device__ void store(int y, Word quad) const {
    uint8_t* first = &plane_.at(x_, y);
    if (is_word_) {
      *reinterpret_cast<Word*>(first) = quad;
      return;
    }
#pragma unroll
    for (int i = 0; i < kQuad; i++) {
      const int stored = Depth<kIsDeep>::stored(quad, i);
      if (x_ + i < plane_.width) SampleFormat{kBits}.store(first + i * plane_.step, stored);
    }
  }

 private:
  static constexpr int kBits = Depth<kIsDeep>::kBits;

  __device__ static Word load_one(const uint8_t* sample, int index) {
    return static_cast<Word>(SampleFormat{kBits}.load(sample)) << kBits * index;
  }

  __device__ __noinline__ static Word load_mirrored(const uint8_t* row, int step, int width,
                                                    int x) {
    Word quad = 0;
    for (int i = 0; i < kQuad; i++)
      quad |= load_one(row + convert::mirrored(x + i, width) * step, i);
    return quad;
  }

  Plane plane_;
  int x_;
  bool inside_, is_word_;
};

}  // namespace cudafilters::denoise::bm3d::cuda
