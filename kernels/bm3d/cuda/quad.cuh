// Four neighbouring samples of a picture's plane as one word, whatever the plane's layout.
#pragma once

#include "kernels/bm3d/cuda/blocks.cuh"

namespace cudafilters::bm3d::gpu {

__device__ inline int level(uint32_t quad, int index) { return quad >> 8 * index & 0xff; }

// The quads from `x` on in each row. Past the right edge, loads are mirrored and stores dropped.
class QuadColumn {
 public:
  __device__ QuadColumn(const Plane& plane, int x)
      : plane_(plane),
        x_(x),
        inside_(x + kQuad <= plane.width),
        is_word_(inside_ && plane.step == 1 &&
                 (reinterpret_cast<uintptr_t>(plane.data) | plane.stride) % kQuad == 0) {}

  __device__ uint32_t load(int y) const {
    if (!inside_) return load_mirrored(&plane_.at(0, y), plane_.step, plane_.width, x_);
    const uint8_t* first = &plane_.at(x_, y);
    if (is_word_) return *reinterpret_cast<const uint32_t*>(first);
    uint32_t quad = 0;
#pragma unroll
    for (int i = 0; i < kQuad; i++) quad |= first[i * plane_.step] << 8 * i;
    return quad;
  }

  __device__ void store(int y, uint32_t quad) const {
    uint8_t* first = &plane_.at(x_, y);
    if (is_word_) {
      *reinterpret_cast<uint32_t*>(first) = quad;
      return;
    }
#pragma unroll
    for (int i = 0; i < kQuad; i++) {
      if (x_ + i < plane_.width) first[i * plane_.step] = level(quad, i);
    }
  }

 private:
  __device__ __noinline__ static uint32_t load_mirrored(const uint8_t* row, int step, int width,
                                                        int x) {
    uint32_t quad = 0;
    for (int i = 0; i < kQuad; i++) quad |= row[mirrored(x + i, width) * step] << 8 * i;
    return quad;
  }

  Plane plane_;
  int x_;
  bool inside_, is_word_;
};

}  // namespace cudafilters::bm3d::gpu
