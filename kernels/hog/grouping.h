// Merging the hits on one object, as OpenCV does.
#pragma once

#include "kernels/hog/hog.h"

namespace cudafilters::hog {

// A grouper reuses its memory from one frame to the next.
class Grouper {
 public:
  // Replaces the boxes with the mean of each group that has more than `threshold` members.
  void group(std::vector<Detection>& boxes, int threshold);

 private:
  struct Group {
    size_t parent;
    size_t run_end;  // the boxes from this one up to here are known to be in one group
    int members;
    int64_t x, y, width, height;  // sums
    float score;

    [[nodiscard]] Detection mean() const;
  };

  size_t root_of(size_t index);
  size_t end_of_run(size_t index);
  void merge(size_t kept, size_t merged);
  void link_neighbours(const std::vector<Detection>& boxes);

  std::vector<Group> groups_;
};

}  // namespace cudafilters::hog
