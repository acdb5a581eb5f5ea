#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "tests/reference/bm3d_stages.h"

namespace cudafilters::reference {
namespace {

// Along one axis: where a reference block is, and the positions that it searches.
struct Reach {
  int at, first, end;
};

std::vector<Reach> references(int size, const Search& search) {
  const auto even_below = [](int value) { return value - (value & 1); };
  const int positions = size - kBlock + 1;
  const int last_start = even_below(positions - search.area + 1);
  std::vector<Reach> result;
  for (int i = 0; (i - 1) * search.step < positions - 1; i++) {
    const int centred = i / 4 * 4 * search.step - even_below((search.area - 3 * search.step) / 2);
    const int first = std::max(0, std::min(centred, last_start));
    result.push_back({std::min(i * search.step + (i > 0 ? search.shift : 0), positions - 1), first,
                      std::min(first + search.area, positions)});
  }
  return result;
}

// Half the squared distance, less what all candidates have in common.
double distance(const Matrix& guide, Point reference, Point candidate) {
  double sum = 0;
  for (int y = 0; y < kBlock; y++) {
    for (int x = 0; x < kBlock; x++) {
      const double own = guide(reference.x + x, reference.y + y);
      const double difference = guide(candidate.x + x, candidate.y + y) - own;
      sum += difference * difference - own * own;
    }
  }
  return std::floor(sum / 2);
}

// The nearest candidates, the reference first and at most one from each class of each window.
Group find_group(const Matrix& guide, Reach across, Reach down, int size) {
  using Rank = std::tuple<double, int, int, int, int, int, int>;
  const int columns = (across.end - across.first - 1) / kMaxWindow + 1;
  const int rows = (down.end - down.first - 1) / kMaxWindow + 1;
  std::vector<std::optional<Rank>> best_of_class(static_cast<size_t>(columns) * rows * 64);
  for (int y = down.first; y < down.end; y++) {
    for (int x = across.first; x < across.end; x++) {
      const auto [window_x, u] = std::div(x - across.first, kMaxWindow);
      const auto [window_y, v] = std::div(y - down.first, kMaxWindow);
      const bool is_reference = x == across.at && y == down.at;
      const Rank rank{is_reference ? -HUGE_VAL : distance(guide, {across.at, down.at}, {x, y}),
                      window_y,
                      window_x,
                      y % 64,
                      x % 64,
                      x,
                      y};
      const int in_class = (v + u / 8) % (size > 16 ? 8 : 4) * 8 + (u + v / 8 * 2) % 8;
      std::optional<Rank>& best = best_of_class[(window_y * columns + window_x) * 64 + in_class];
      if (!best || rank < *best) best = rank;
    }
  }
  std::vector<Rank> ranks;
  for (const std::optional<Rank>& best : best_of_class) {
    if (best) ranks.push_back(*best);
  }
  std::sort(ranks.begin(), ranks.end());
  Group group(size);
  for (int i = 0; i < size; i++) group[i] = {std::get<5>(ranks.at(i)), std::get<6>(ranks.at(i))};
  return group;
}

}  // namespace

std::vector<Group> find_groups(const Matrix& guide, const Search& search) {
  std::vector<Group> groups;
  for (const Reach& down : references(guide.height(), search)) {
    for (const Reach& across : references(guide.width(), search)) {
      groups.push_back(find_group(guide, across, down, search.group_size));
    }
  }
  return groups;
}

int deepest_overlap(const Matrix& guide, const Search& search) {
  const auto along = [&](int size) {
    std::vector<int> depths(size);
    for (const Reach& reach : references(size, search)) {
      for (int at = reach.first; at < reach.end; at++) depths[at]++;
    }
    return *std::max_element(depths.begin(), depths.end());
  };
  return along(guide.width()) * along(guide.height());
}

}  // namespace cudafilters::reference
