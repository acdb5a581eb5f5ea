#include "kernels/hog/cover/blobs.h"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace cudafilters::hog::cover {

BlobFinder::BlobFinder(Size mask) {
  const size_t most_runs = static_cast<size_t>(ceil_div(mask.width, 2)) * mask.height;
  runs_.reserve(most_runs);
  blobs_.reserve(most_runs);
}

std::span<const Blob> BlobFinder::find(const Mask& mask) {
  runs_.clear();
  int above = 0;  // the first run of the previous row that may still touch one of this row
  for (int y = 0; y < mask.height; y++) {
    const int first = static_cast<int>(runs_.size());
    add_runs(mask, y);
    for (int run = first; run < std::ssize(runs_); run++) {
      while (above < first && runs_[above].right < runs_[run].left) above++;
      for (int other = above; other < first && runs_[other].left <= runs_[run].right; other++) {
        const auto [earlier, later] = std::minmax({root_of(other), root_of(run)});
        runs_[later].parent = earlier;
      }
    }
    above = first;
  }

  for (Run& run : runs_) run.parent = runs_[run.parent].parent;
  std::ranges::sort(runs_, {},
                    [](const Run& run) { return std::tie(run.parent, run.y, run.left); });
  blobs_.clear();
  for (auto first = runs_.begin(); first != runs_.end();) {
    const auto end = std::ranges::upper_bound(first, runs_.end(), first->parent, {}, &Run::parent);
    blobs_.emplace_back(first, end);
    first = end;
  }
  return blobs_;
}

void BlobFinder::add_runs(const Mask& mask, int y) {
  const uint8_t* row = mask.row(y);
  const uint8_t* end = row + mask.width;
  // Most cells are 0, and memchr passes over them many at a time.
  const auto next_run = [&](const uint8_t* from) {
    return static_cast<const uint8_t*>(std::memchr(from, 1, end - from));
  };
  for (const uint8_t* left = next_run(row); left != nullptr;) {
    const uint8_t* right = std::find(left, end, 0);
    runs_.push_back({y, static_cast<int>(left - row), static_cast<int>(right - row),
                     static_cast<int>(runs_.size())});
    left = next_run(right);
  }
}

int BlobFinder::root_of(int run) {
  while (runs_[run].parent != run) run = runs_[run].parent = runs_[runs_[run].parent].parent;
  return run;
}

}  // namespace cudafilters::hog::cover
