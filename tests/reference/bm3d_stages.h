// The two stages of the reference, for one channel.
#pragma once

#include "kernels/bm3d/fitted.h"
#include "tests/reference/bm3d.h"
#include "tests/reference/matrix.h"

namespace cudafilters::reference {

constexpr int kBlock = 8;
constexpr int kMaxWindow = 56;

struct Point {
  int x, y;
};
using Group = std::vector<Point>;

struct Search {
  int step;
  int area;  // candidate positions on a side
  int group_size;
};

std::vector<Group> find_groups(const Matrix& guide, const Search& search);
// The most groups whose search areas hold one block.
int deepest_overlap(const Matrix& guide, const Search& search);

struct Pass {
  bm3d::Basis basis;
  const bm3d::FittedPass* fitted;  // with Basis::kPreset
  bool matches;
};

struct Channel {
  Matrix noisy;
  double sigma;
  double max_weight;
};

// Without a pilot, by a hard threshold.
Matrix filter(const Channel& channel, const Matrix* pilot, const std::vector<Group>& groups,
              const Pass& pass);

}  // namespace cudafilters::reference
