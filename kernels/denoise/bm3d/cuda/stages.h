// The stages of the CUDA back end and the memory that they share. On the presets' path each stage
// is one launch for all layers and channels, so that small chroma planes do not leave the GPU half
// empty.
#pragma once

#include <array>

#include "kernels/core/cuda/fft.h"
#include "kernels/denoise/bm3d/cuda/matrices.h"
#include "kernels/denoise/bm3d/cuda/tiling.h"
#include "kernels/denoise/bm3d/fourier.h"
#include "kernels/denoise/bm3d/noise.h"

namespace cudafilters::denoise::gpu {

// Rows are whole 16-byte vectors of every type, with a vector to spare for loads that overhang.
constexpr int kRowAlignment = 32;
constexpr int kRowOverhang = 8;

// A half, for the near groups of 8-bit pictures. Otherwise it is fixed-point, from kFixedZero.
using Sample = uint16_t;
constexpr int kFixedZero = 1 << 15;

struct ChannelWork {
  Sample* noisy;
  Sample* basic;  // the last pass's estimate
  // These three are of NarrowSums' types, or for far groups of WideSums'.
  void* sums;  // zero between passes
  // Finishing a pass reads weights beyond a block's own pixels, so it cannot clear them. It clears
  // those of the next pass instead, and the two swap.
  void* weights;
  void* next_weights;
  float given_sigma;
  VaryingNoise varying;  // which has its own sigma, on the device

  [[nodiscard]] HOST_DEVICE float sigma() const {
    return varying.spectrum != nullptr ? varying.spectrum->sigma : given_sigma;
  }
  // As far as the host can tell.
  [[nodiscard]] bool may_be_noisy() const { return varying.spectrum != nullptr || given_sigma > 0; }
};

struct LayerWork : Layer {
  int pitch;  // of every plane, in elements
  int8_t* guide;
  // For each group of the batch: match_count() offsets, or as many keys and group_size far blocks.
  Offset* near_groups;
  uint32_t* window_keys;
  FarBlock* far_groups;
};

struct Work {
  int layer_count;
  int group_size;
  bool is_far;
  Colour colour;
  float fixed_scale;  // a fixed-point Sample's steps in one level; 0 for halves
  std::array<LayerWork, kMaxLayers> layers;
  std::array<ChannelWork, kMaxChannels> channels;
};

struct PassWork {
  int index;
  Shrinker shrinker;
  FilterTiling tiling;  // for near groups
  const WarpMatrices* matrices;
  const Curve* curves;
  // Among the kernel's arguments, to be read as constants.
  CurveOf<uint32_t> half_curves[kCurves];
};

// Room for a chunk of groups, two to a transform.
struct FourierWork {
  int pairs;
  Complex* noisy;
  Complex* pilot;
  float* kept;  // for each group
};

// Both fill `noisy` and `guide`.
void prepare(const cuda::Queue& queue, const Work& work, const Image& in);
void prepare_floats(const cuda::Queue& queue, const Work& work, const FloatChannels& channels,
                    int chroma_shift_y);
// Searches each layer's current window for its batch of groups.
void match(const cuda::Queue& queue, const Work& work, const MatchTiling& tiling);
// Each adds the batch to `sums` and `weights`.
void filter_near(const cuda::Queue& queue, const Work& work, const PassWork& pass);
void filter_far(const cuda::Queue& queue, const Work& work, const PassWork& pass);
void filter_fourier(const cuda::Queue& queue, const Work& work, int pass, Shrinker shrinker,
                    const FourierWork& chunk, const cuda::Fft& fft);
// These divide `sums` by `weights` and subtract the quotient: into `basic`, into the picture, or
// into the channels' estimates.
void finish_basic(const cuda::Queue& queue, const Work& work, bool renews_guide);
void finish_image(const cuda::Queue& queue, const Work& work, const Image& in, const Image& out,
                  View view);
void finish_floats(const cuda::Queue& queue, const Work& work, const FloatChannels& channels);

// Once in each context, before the stage is launched.
void configure_match(const Work& work, const MatchTiling& tiling);
void configure_filter_near(const Work& work, Shrinker shrinker);

}  // namespace cudafilters::denoise::gpu
