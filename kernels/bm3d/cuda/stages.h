// The stages of the CUDA back end and the memory that they share. Each stage is one launch for all
// layers and channels, so that small chroma planes do not leave the GPU half empty.
#pragma once

#include <cuda_fp16.h>

#include <array>

#include "kernels/bm3d/cuda/matrices.h"
#include "kernels/bm3d/cuda/tiling.h"
#include "kernels/bm3d/noise.h"
#include "kernels/bm3d/shrink.h"
#include "kernels/cuda/runtime.h"

namespace cudafilters::bm3d::gpu {

// Rows are whole 16-byte vectors of every type, with a vector to spare for loads that overhang.
constexpr int kRowAlignment = 32;
constexpr int kRowOverhang = 8;

struct ChannelWork {
  __half* noisy;
  __half* basic;   // the first pass's estimate
  NoiseSum* sums;  // zero between passes
  // Finishing a pass reads weights beyond a block's own pixels, so it cannot clear them. It clears
  // those of the next pass instead, and the two swap.
  CornerWeight* weights;
  CornerWeight* next_weights;
  float given_sigma;
  const float* measured_sigma;  // null when given

  [[nodiscard]] HOST_DEVICE float sigma() const {
    return measured_sigma != nullptr ? *measured_sigma : given_sigma;
  }
};

struct LayerWork : Layer {
  int pitch;  // of every plane, in elements
  int8_t* guide;
  Group* groups;  // cell by cell, each row by row
};

struct Work {
  int layer_count;
  std::array<LayerWork, kMaxLayers> layers;
  std::array<ChannelWork, kMaxChannels> channels;
};

struct NoiseWork {
  // Both are zero between frames.
  int histograms[kMaxChannels][kNoiseBins];
  ProbedBox boxes[kMaxChannels];
  float sigmas[kMaxChannels];
};

// Fills noise->sigmas for the channels that have a measured_sigma, and *luma_sigma if luma does.
void measure_noise(const cuda::Queue& queue, const Work& work, const Image& in, float strength,
                   NoiseWork* noise, float* luma_sigma);
// Fills `noisy` and `guide`.
void prepare(const cuda::Queue& queue, const Work& work, const Image& in);
// Fills `groups`.
void match(const cuda::Queue& queue, const Work& work, const Tiling& tiling);
// Adds to `sums` and `weights`.
void filter(const cuda::Queue& queue, const Work& work, const Tiling& tiling, Pass pass,
            const WarpMatrices* matrices);
// Both divide `sums` by `weights` and subtract the quotient: into `basic`, or into the picture.
void finish_basic(const cuda::Queue& queue, const Work& work);
void finish_image(const cuda::Queue& queue, const Work& work, const Image& in, const Image& out,
                  View view);

// Once in each context, before the stage is launched.
void configure_match(const Tiling& tiling);
void configure_filter(const Tiling& tiling);

}  // namespace cudafilters::bm3d::gpu
