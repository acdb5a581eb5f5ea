// Batched 3D Fourier transforms through cuFFT, which is opened only when one is made: the plugin
// loads without it.
#pragma once

#include <array>

#include "kernels/core/cuda/runtime.h"

namespace cudafilters::cuda {

class Fft {
 public:
  enum class Direction { kForward = -1, kInverse = 1 };

  // For `batch` packed arrays of complex floats, whose slowest axis comes first in `shape`.
  Fft(std::array<int, 3> shape, int batch);
  ~Fft();
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  // In place, and not normalised.
  void run(void* values, Direction direction, Stream stream) const;

 private:
  int plan_ = 0;
};

}  // namespace cudafilters::cuda
