#include "kernels/blur/regions.h"

#include <algorithm>
#include <cmath>

namespace cudafilters::blur {

void Regions::add_rectangle(Point corner, Point opposite) {
  if (opposite.x <= corner.x || opposite.y <= corner.y) return;
  add_polygon(
      std::array{corner, Point{opposite.x, corner.y}, opposite, Point{corner.x, opposite.y}});
  shapes_.back().is_rectangle = true;
}

void Regions::add_polygon(std::span<const Point> corners) {
  shapes_.push_back({points_.size(), corners.size(), false});
  points_.insert(points_.end(), corners.begin(), corners.end());
}

void Regions::add_scaled(const Regions& others, Size drawn_for, Size frame) {
  // Dividing last keeps whole results exact, so that they do not round outwards.
  const auto scaled = [&](Point point) {
    return Point{point.x * frame.width / drawn_for.width,
                 point.y * frame.height / drawn_for.height};
  };
  for (int i = 0; i < others.size(); i++) {
    const std::span<const Point> corners = others.corners(i);
    if (others.shapes_[i].is_rectangle) {
      const Point low = scaled(corners[0]);
      const Point high = scaled(corners[2]);
      add_rectangle({std::floor(low.x), std::floor(low.y)}, {std::ceil(high.x), std::ceil(high.y)});
    } else {
      add_polygon(corners);
      std::transform(corners.begin(), corners.end(), &points_[shapes_.back().first], scaled);
    }
  }
}

void Regions::clear() {
  shapes_.clear();
  points_.clear();
}

std::span<const Point> Regions::corners(int region) const {
  return {&points_[shapes_[region].first], shapes_[region].count};
}

double Regions::shorter_side(int region) const {
  const std::span<const Point> points = corners(region);
  const auto extent = [&](double Point::*axis) {
    const auto [low, high] = std::minmax_element(
        points.begin(), points.end(), [&](Point a, Point b) { return a.*axis < b.*axis; });
    return (*high).*axis - (*low).*axis;
  };
  return std::min(extent(&Point::x), extent(&Point::y));
}

}  // namespace cudafilters::blur
