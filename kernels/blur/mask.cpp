#include "kernels/blur/mask.h"

#include <algorithm>
#include <cmath>

namespace cudafilters::blur {
namespace {

int first_centre_from(double position, int size) {
  return static_cast<int>(std::clamp<double>(std::ceil(position - 0.5), 0, size));
}

}  // namespace

void Rasteriser::cover(const Regions& regions, int first, int end, Size frame, bool invert,
                       std::vector<Rect>& rects) {
  find_edges(regions, first, end, frame.height);
  windings_.assign(end - first, 0);
  active_.clear();
  here_.clear();
  for (int top = 0; top < frame.height;) {
    const int bottom = move_to(top, frame);
    add_band(top, bottom, frame.width, invert, rects);
    top = bottom;
  }
}

void Rasteriser::find_edges(const Regions& regions, int first, int end, int height) {
  waiting_.clear();
  for (int region = first; region < end; region++) {
    const std::span<const Point> corners = regions.corners(region);
    for (size_t i = 0; i < corners.size(); i++) {
      Point from = corners[i];
      Point to = corners[(i + 1) % corners.size()];
      const int winding = from.y < to.y ? 1 : -1;
      if (winding < 0) std::swap(from, to);
      const int top = first_centre_from(from.y, height);
      const int bottom = first_centre_from(to.y, height);
      if (top < bottom) waiting_.push_back({from, to, top, bottom, region - first, winding, 0});
    }
  }
  std::sort(waiting_.begin(), waiting_.end(),
            [](const Edge& a, const Edge& b) { return a.top > b.top; });
}

int Rasteriser::move_to(int row, Size frame) {
  std::erase_if(active_, [&](const Edge& edge) { return edge.bottom == row; });
  for (; !waiting_.empty() && waiting_.back().top == row; waiting_.pop_back())
    active_.push_back(waiting_.back());

  int next = waiting_.empty() ? frame.height : waiting_.back().top;
  for (Edge& edge : active_) {
    const double run = edge.to.x - edge.from.x;
    const double x = edge.from.x + run * (row + 0.5 - edge.from.y) / (edge.to.y - edge.from.y);
    edge.column = first_centre_from(x, frame.width);
    next = std::min(next, run == 0 ? edge.bottom : row + 1);
  }
  std::sort(active_.begin(), active_.end(),
            [](const Edge& a, const Edge& b) { return a.column < b.column; });
  return next;
}

void Rasteriser::add_band(int top, int bottom, int width, bool invert, std::vector<Rect>& rects) {
  std::swap(above_, here_);
  here_.clear();
  auto above = above_.begin();
  const auto add_span = [&](int left, int right) {
    if (left == right) return;
    while (above != above_.end() && rects[*above].left < left) ++above;
    if (above != above_.end() && rects[*above].left == left && rects[*above].right == right) {
      rects[*above].bottom = bottom;
      here_.push_back(*above);
    } else {
      here_.push_back(rects.size());
      rects.push_back({left, top, right, bottom});
    }
  };

  int regions_entered = 0;
  bool covered = invert;
  int left = 0;
  for (auto edge = active_.begin(); edge != active_.end();) {
    const int column = edge->column;
    for (; edge != active_.end() && edge->column == column; ++edge) {
      int& winding = windings_[edge->region];
      if (winding == 0) regions_entered++;
      winding += edge->winding;
      if (winding == 0) regions_entered--;
    }
    if (covered == ((regions_entered > 0) != invert)) continue;
    if (covered) add_span(left, column);
    covered = !covered;
    left = column;
  }
  if (covered) add_span(left, width);
}

}  // namespace cudafilters::blur
