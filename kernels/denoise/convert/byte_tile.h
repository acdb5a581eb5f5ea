// A GPU reads a tile of the usual 8-bit formats in whole words, with a quarter of the requests.
#pragma once

#include "kernels/denoise/convert/samples.h"

namespace cudafilters::denoise::convert {

#ifdef __CUDACC__

class ByteTile {
 public:
  // Whether tile (x, y) lies inside the plane, in aligned words. Those may hold every other sample
  // of one more component, as in NV12's chroma.
  __device__ static bool suits(const Plane& plane, SampleFormat sample, int x, int y) {
    const unsigned misaligned =
        (reinterpret_cast<uintptr_t>(plane.data) & -plane.step) | plane.stride;
    return sample.bytes() == 1 && plane.step <= 2 && misaligned % (kTile * plane.step) == 0 &&
           (x + 1) * kTile <= plane.width && (y + 1) * kTile <= plane.height;
  }

  __device__ ByteTile(const Plane& plane, int x, int y) {
    const uint8_t* first = &plane.at(x * kTile, y * kTile);
    if (plane.step == 1) {
#pragma unroll
      for (int row = 0; row < kTile; row++)
        rows_[row] = *reinterpret_cast<const uint32_t*>(first + row * plane.stride);
      return;
    }
    const unsigned odd = reinterpret_cast<uintptr_t>(first) % 2;
#pragma unroll
    for (int row = 0; row < kTile; row++) {
      const uint2 words = *reinterpret_cast<const uint2*>(first - odd + row * plane.stride);
      rows_[row] = __byte_perm(words.x, words.y, 0x6420 + odd * 0x1111);
    }
  }

  [[nodiscard]] __device__ int level(int column, int row) const {
    return __byte_perm(rows_[row], 0, 0x4440 + column);
  }

 private:
  uint32_t rows_[kTile];
};

#endif

}  // namespace cudafilters::denoise::convert
