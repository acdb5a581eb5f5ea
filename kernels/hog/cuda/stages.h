// The launches of the CUDA back end. Each only queues work, for a whole batch of pictures at once.
#pragma once

#include "kernels/core/cuda/runtime.h"
#include "kernels/hog/backends.h"
#include "kernels/hog/block.h"
#include "kernels/hog/glyphs.h"

namespace cudafilters::hog::cuda {

using namespace cudafilters::cuda;

struct alignas(8) Vote {
  float magnitude, position;
};

// A frame, or some pyramid levels with the largest first. blockIdx.z picks the picture.
struct Batch {
  static constexpr int kMaxPictures = 64;

  struct Picture {
    Size size;
    // The picture's offsets into the batch's pixels, floats and resizing taps.
    uint32_t first_pixel, first_float, first_tap;
  };

  Params params;
  const Tables* tables;
  Source first;   // the first picture; pyramid levels are packed one after another
  Size origin;    // of the first block
  bool is_frame;  // lays out the blocks as a descriptor, and not for scoring
  Vote* votes;    // for each pixel, unless the geometry is standard
  float* floats;
  int count;
  std::array<Picture, kMaxPictures> pictures;

  [[nodiscard]] HOST_DEVICE Source source(int index) const {
    if (is_frame) return first;
    const Picture& picture = pictures[index];
    return packed_source(first.data + size_t{picture.first_pixel} * first.channels, picture.size,
                         first.channels);
  }
  [[nodiscard]] HOST_DEVICE Size blocks(int index) const {
    const Size size = pictures[index].size;
    return params.blocks({size.width - origin.width, size.height - origin.height});
  }
  // For scoring, the same quad of neighbouring blocks is contiguous, so that loads coalesce.
  [[nodiscard]] HOST_DEVICE Layout layout(Size blocks) const {
    if (is_frame) return descriptor_layout(params, blocks);
    return {4, 4 * blocks.width, 4 * blocks.width * blocks.height};
  }
};

// Whether standard.cu can compute the blocks, which needs Dalal and Triggs's geometry in 8 bits.
bool is_standard(const Params& params, const Source& source);
void compute_standard_blocks(const Queue& queue, const Batch& batch, const Tables& on_host);
void compute_general_blocks(const Queue& queue, const Batch& batch);

void draw_glyphs(const Queue& queue, const GlyphJob& job);

void resize_levels(const Queue& queue, const Batch& batch, const Source& frame, const Tap* taps);

// Each thread scores this many windows, one below another, and may read that many rows too far.
constexpr int kScoredRows = 8;

struct Classifier {
  const float4* weights;  // [quad of a block][column of the window][row of the window]
  float bias;
  Size window;  // in blocks
  int first_level;
  unsigned* found;
  Hit* hits;  // has room for kMaxHits + 1
};
void score_windows(const Queue& queue, const Batch& batch, const Classifier& classifier,
                   const Phase& phase);

}  // namespace cudafilters::hog::cuda
