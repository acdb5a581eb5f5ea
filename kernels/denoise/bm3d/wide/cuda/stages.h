// The steps that CUDA does differently for global groups. Outputs are the last parameters.
#pragma once

#include "kernels/denoise/bm3d/cuda/stages.h"
#include "kernels/denoise/bm3d/wide/cuda/cufft.h"
#include "kernels/denoise/bm3d/wide/fourier.h"
#include "kernels/denoise/bm3d/wide/groups.h"

namespace cudafilters::denoise::bm3d::wide::cuda {

using namespace bm3d::cuda;

// Each group of the batch has match_count() keys, and group_size blocks.
using WindowKeys = PerLayer<uint32_t*>;
using GlobalGroups = PerLayer<GlobalBlock*>;

// Call this once in each context, before match_window().
void configure_match_window(int group_size);
// Searches each layer's selected window, and merges what it finds into the groups.
void match_window(const Queue& queue, const Geometry& geometry, const Tiling& tiling,
                  const Guides& guides, const WindowKeys& scratch, const GlobalGroups& groups);

void filter_global(const Queue& queue, const Geometry& geometry, const FilterInput& input,
                   const GlobalGroups& groups, const Accumulators<GlobalPrecision>& accumulators);

// Room for a chunk of groups, with a pair of them in each transform.
struct FourierScratch {
  int pairs;
  Complex* noisy;
  Complex* pilot;
  float* kept;  // for each group
};

void filter_fourier(const Queue& queue, const Geometry& geometry, const FilterInput& input,
                    const GlobalGroups& groups, const Fft& fft, const FourierScratch& scratch,
                    const Accumulators<GlobalPrecision>& accumulators);

}  // namespace cudafilters::denoise::bm3d::wide::cuda
