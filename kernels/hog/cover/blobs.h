// The connected components of a mask.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/image.h"
#include "kernels/core/table.h"

namespace cudafilters::hog::cover {

// Each cell is 0 or 1.
using Mask = Table<uint8_t>;

// The cells of one row from `left` up to `right`.
struct Run {
  int y, left, right;
  int parent;  // the index of an earlier run of its blob, or its own
};

// Its runs go from top to bottom, and from left to right.
using Blob = std::span<const Run>;

// Union-find over runs, which connect at their corners too.
class BlobFinder {
 public:
  explicit BlobFinder(Size mask);

  // The result is valid until the next call.
  std::span<const Blob> find(const Mask& mask);

 private:
  void add_runs(const Mask& mask, int y);
  int root_of(int run);

  std::vector<Run> runs_;
  std::vector<Blob> blobs_;
};

}  // namespace cudafilters::hog::cover
