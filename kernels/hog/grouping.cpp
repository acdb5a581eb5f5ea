#include "kernels/hog/grouping.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cudafilters::hog {
namespace {

// Both constants are from OpenCV's groupRectangles, as its HOG detector calls it.
// Two boxes are similar if their edges differ by at most this share of their size. More merges
// neighbouring objects.
constexpr double kEpsilon = 0.2;
// A group with fewer members is suppressed by any group around it. Any other group is suppressed
// only by one with more members.
constexpr int kMinStrongMembers = 3;

int nearest(double value) { return static_cast<int>(std::rint(value)); }

double tolerance(const Detection& a, const Detection& b) {
  return kEpsilon * (std::min(a.width, b.width) + std::min(a.height, b.height)) * 0.5;
}

bool are_similar(const Detection& a, const Detection& b) {
  return std::max({std::abs(a.x - b.x), std::abs(a.y - b.y),
                   std::abs(a.x + a.width - b.x - b.width),
                   std::abs(a.y + a.height - b.y - b.height)}) <= tolerance(a, b);
}

bool lies_within(const Detection& inner, const Detection& outer) {
  const int dx = nearest(outer.width * kEpsilon);
  const int dy = nearest(outer.height * kEpsilon);
  return inner.x >= outer.x - dx && inner.x + inner.width <= outer.x + outer.width + dx &&
         inner.y >= outer.y - dy && inner.y + inner.height <= outer.y + outer.height + dy;
}

}  // namespace

Detection Grouper::Group::mean() const {
  const auto of = [share = 1.0 / members](int64_t sum) {
    return nearest(static_cast<double>(sum) * share);
  };
  return {of(x), of(y), of(width), of(height), score};
}

void Grouper::group(std::vector<Detection>& boxes, int threshold) {
  std::sort(boxes.begin(), boxes.end(), [](const Detection& a, const Detection& b) {
    return std::pair(a.x, a.y) < std::pair(b.x, b.y);
  });
  groups_.clear();
  for (const Detection& box : boxes)
    groups_.push_back(
        {groups_.size(), groups_.size() + 1, 1, box.x, box.y, box.width, box.height, box.score});
  link_neighbours(boxes);
  std::erase_if(groups_, [&](const Group& group) { return group.members <= threshold; });

  boxes.clear();
  for (const Group& group : groups_) {
    const Detection box = group.mean();
    const auto suppresses = [&](const Group& other) {
      return &other != &group &&
             (other.members > std::max(kMinStrongMembers, group.members) ||
              group.members < kMinStrongMembers) &&
             lies_within(box, other.mean());
    };
    if (std::none_of(groups_.begin(), groups_.end(), suppresses)) boxes.push_back(box);
  }
}

size_t Grouper::root_of(size_t index) {
  while (groups_[index].parent != index)
    index = groups_[index].parent = groups_[groups_[index].parent].parent;
  return index;
}

size_t Grouper::end_of_run(size_t index) {
  size_t& end = groups_[index].run_end;
  while (end < groups_.size() && root_of(end) == root_of(index)) end = groups_[end].run_end;
  return end;
}

void Grouper::merge(size_t kept, size_t merged) {
  Group& to = groups_[kept];
  Group& from = groups_[merged];
  to.members += std::exchange(from.members, 0);
  to.x += from.x;
  to.y += from.y;
  to.width += from.width;
  to.height += from.height;
  to.score = std::max(to.score, from.score);
  from.parent = kept;
}

// Merges similar boxes by union-find. It skips runs of boxes that are already in the same group, or
// a frame in which every window is a hit would take minutes.
void Grouper::link_neighbours(const std::vector<Detection>& boxes) {
  for (size_t i = 0; i < boxes.size(); i++) {
    const double last_x = boxes[i].x + tolerance(boxes[i], boxes[i]);
    const size_t own = root_of(i);
    for (size_t k = i + 1; k < boxes.size() && boxes[k].x <= last_x;) {
      const size_t other = root_of(k);
      if (other != own && are_similar(boxes[i], boxes[k])) merge(own, other);
      k = other == own ? end_of_run(k) : k + 1;
    }
  }
}

}  // namespace cudafilters::hog
