// Groups a frame's hits into the candidates that tracks follow.
#pragma once

#include <span>
#include <vector>

#include "kernels/hog/cover/box.h"

namespace cudafilters::hog::cover {

struct Candidate {
  Box box;
  float confidence;
  float support = 0;  // the share of the box that is foreground
};

// Non-maximum suppression with voting: the best hit takes all that overlap it, and their candidate
// is their weighted mean. It reuses its memory from one frame to the next.
class CandidateGrouper {
 public:
  CandidateGrouper();

  // Each hit's confidence is its weight. The hits are reordered, and the result is valid until the
  // next call.
  std::span<Candidate> group(std::span<Candidate> hits);

 private:
  std::vector<Box> best_hits_;
  std::vector<Candidate> groups_;
};

}  // namespace cudafilters::hog::cover
