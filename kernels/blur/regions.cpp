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

void Regions::add_scaled(const Regions& others, Size drawn_for, Size frame, Point zoom) {
  // Dividing last keeps whole results exact, so that they do not round outwards.
  const auto scaled = [&](Point point) {
    return Point{
        zoom.x * point.x * frame.width / drawn_for.width + (1 - zoom.x) * frame.width / 2,
        zoom.y * point.y * frame.height / drawn_for.height + (1 - zoom.y) * frame.height / 2};
  };
  for (int i = 0; i < others.size(); i++) {
    const std::span<const Point> corners = others.corners(i);
    if (others.shapes_[i].is_rectangle) {
      const Point low = scaled(corners[0]);
      const Point high = scaled(corners[2]);
      // Rounding can make a tiny rectangle empty, and each region must keep its index.
      const Point corner{std::floor(low.x), std::floor(low.y)};
      add_rectangle(corner, {std::max(std::ceil(high.x), corner.x + 1),
                             std::max(std::ceil(high.y), corner.y + 1)});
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
  return std::min(extent(region, &Point::x), extent(region, &Point::y));
}

double Regions::longer_side(int region) const {
  return std::max(extent(region, &Point::x), extent(region, &Point::y));
}

double Regions::extent(int region, double Point::*axis) const {
  const auto [low, high] = std::ranges::minmax(corners(region), {}, axis);
  return high.*axis - low.*axis;
}

}  // namespace cudafilters::blur
