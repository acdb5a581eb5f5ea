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

// A frame, or some levels of a pyramid with the largest first. A block's z picks the picture.
struct Batch {
  static constexpr int kMaxPictures = 64;

  struct Picture {
    Size size;
    // Where its share of each kind of memory begins.
    uint32_t first_pixel, first_float, first_tap;
  };

  Params params;
  const Tables* tables;
  Source first;   // for a pyramid, packed
  Size origin;    // of the first block
  bool is_frame;  // whose blocks are a descriptor; a pyramid's are laid out for scoring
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
  // For scoring, neighbouring blocks' quads lie together.
  [[nodiscard]] HOST_DEVICE Layout layout(Size blocks) const {
    if (is_frame) return descriptor_layout(params, blocks);
    return {4, 4 * blocks.width, 4 * blocks.width * blocks.height};
  }
};

// Whether the tuned kernel takes it: the geometry of Dalal and Triggs, in 8 bits.
bool is_standard(const Params& params, const Source& source);
void compute_standard_blocks(const Queue& queue, const Batch& batch, const Tables& on_host);
void compute_general_blocks(const Queue& queue, const Batch& batch);

void draw_glyphs(const Queue& queue, const GlyphJob& job);

void resize_levels(const Queue& queue, const Batch& batch, const Source& frame, const Tap* taps);

// Each thread scores this many windows, one below another, and may read that many rows too far.
constexpr int kScoredRows = 8;

struct Classifier {
  const float4* weights;  // by a block's quads, then the window's columns, then its rows
  float bias;
  Size window;  // blocks
  int first_level;
  unsigned* found;
  Hit* hits;  // kMaxHits + 1
};
void score_windows(const Queue& queue, const Batch& batch, const Classifier& classifier,
                   const Phase& phase);

}  // namespace cudafilters::hog::cuda
