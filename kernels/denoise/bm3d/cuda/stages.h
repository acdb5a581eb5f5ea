// The steps of BM3D on CUDA. Each only queues one launch, for all layers and channels, so that
// small chroma planes do not leave the GPU half empty. Outputs are the last parameters.
#pragma once

#include "kernels/denoise/bm3d/cuda/matrices.h"
#include "kernels/denoise/bm3d/cuda/tiling.h"
#include "kernels/denoise/bm3d/noise.h"

namespace cudafilters::denoise::bm3d::cuda {

// A sample in 16 bits: either a half, or fixed point with its zero at kFixedZero.
using Sample = uint16_t;
constexpr int kFixedZero = 1 << 15;

struct PitchedLayer : Layer {
  PitchedLayer() = default;
  // Rows are whole 16-byte vectors of every type, with room to spare for loads that overhang.
  explicit PitchedLayer(const Layer& layer) : Layer(layer), pitch(round_up(x.size + 8, 32)) {}

  // This counts elements, and is the same for all of the layer's planes.
  int pitch = 0;
};

// What the kernels need of a plan.
struct Geometry {
  int layer_count;
  int group_size;
  Colour colour;
  float fixed_scale;  // the steps of a fixed-point Sample in one level, or 0 for halves
  PerLayer<PitchedLayer> layers;
};

using Samples = PerChannel<Sample*>;
using Guides = PerLayer<int8_t*>;

// One channel's aggregation.
template <typename Precision>
struct Accumulator {
  typename Precision::Numerator* numerator;
  // Normalising reads weights beyond a thread block's own pixels, so it cannot clear them. It
  // clears `next_weights` instead, and then the host swaps the two.
  typename Precision::CornerWeight* weights;
  typename Precision::CornerWeight* next_weights;
};
template <typename Precision>
using Accumulators = PerChannel<Accumulator<Precision>>;

struct PassConstants {
  int index;
  Shrinker shrinker;
  const WarpMatrices* matrices;
  const LearnedCurves* curves;
  // These travel in the kernel's arguments, so that they are read from constant memory.
  CurveWeights<uint32_t> half_weights;
};

// What filtering reads, besides the groups.
struct FilterInput {
  PassConstants pass;
  Noise noise;
  Samples noisy, pilot;
};

// What the first pass starts from. Its accumulators are cleared, so no frame needs them to be left
// in any state.
struct Prepared {
  struct Cleared {
    void* plane;
    int element_bytes;  // 2, 4 or 8
  };

  Samples noisy;
  Guides guides;
  PerChannel<Cleared> numerators, weights;
};

void prepare(const Queue& queue, const Geometry& geometry, const Image& in, const Noise& noise,
             const Prepared& out);
void prepare(const Queue& queue, const Geometry& geometry, const Planes& in,
             Subsampling chroma_shift, const Prepared& out);

// Each group of the batch gets match_count() offsets, but those that `noise` skips may get none,
// and an unchanged cell keeps those that it has.
using Groups = PerLayer<Offset*>;
void match(const Queue& queue, const Geometry& geometry, const MatchTiling& tiling,
           const Guides& guides, const Noise& noise, const Groups& groups);

void filter(const Queue& queue, const Geometry& geometry, const FilterTiling& tiling,
            const FilterInput& input, const Groups& groups,
            const Accumulators<TiledPrecision>& accumulators);

// These raise a kernel's limit on shared memory. Call them once in each context, before the step.
void configure_match(int group_size, const MatchTiling& tiling);
void configure_filter(const Geometry& geometry, Shrinker shrinker);

// Each writes its input less the aggregated noise. The first clears the accumulators for the next
// pass.
template <typename Precision>
struct Normaliser {
  // Luma's guide is made anew from the pilot, unless `guide` is null.
  void to_pilot(const Samples& noisy, const Samples& pilot, int8_t* guide) const;
  void to_image(const Image& in, View view, const Image& out) const;
  void to_planes(const Planes& in, const Planes& out) const;

  const Queue& queue;
  const Geometry& geometry;
  const Noise& noise;
  Accumulators<Precision> accumulators;
};

}  // namespace cudafilters::denoise::bm3d::cuda
