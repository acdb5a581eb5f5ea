// Batched 3D Fourier transforms through cuFFT. The library is opened only when one is first made,
// so the plugin loads without it.
#pragma once

#include <array>

#include "kernels/core/backend.h"

namespace cudafilters::denoise::bm3d::wide::cuda {

class CufftLibrary;

class Fft {
 public:
  enum class Direction { kForward = -1, kInverse = 1 };

  // For `batch` packed arrays of complex floats, whose slowest axis comes first in `shape`.
  Fft(std::array<int, 3> shape, int batch);
  ~Fft();
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  // The transform is in place, and is not normalised.
  void run(void* values, Direction direction, Stream stream) const;

 private:
  const CufftLibrary& library_;
  int plan_ = 0;
};

}  // namespace cudafilters::denoise::bm3d::wide::cuda
