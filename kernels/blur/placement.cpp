#include "kernels/blur/placement.h"

#include <algorithm>
#include <cmath>

#include "kernels/blur/mask.h"

namespace cudafilters::blur {
namespace {

// Aspects this close count as the same, as those of 1920x1080 and 1920x1088 do.
constexpr double kAspectTolerance = 0.01;
// A shorter side says that the unit is not a pixel, as in 16x9.
constexpr int kMinPixelSide = 17;
// Regions are checked on a frame whose sides are at least this long.
constexpr int kMinCheckedSide = 1024;

double aspect_of(Size size) { return 1.0 * size.width / size.height; }

std::array<Point, 3> possible_zooms(Size drawn_for, Size frame, double pixel_aspect) {
  const double narrowing = aspect_of(drawn_for) / (aspect_of(frame) * pixel_aspect);
  const Point stretched{1, 1};
  const Point same_height{narrowing, 1};
  const Point same_width{1, 1 / narrowing};
  return {stretched, same_height, same_width};
}

// Appends rectangles that cover the part of the frame which the regions do not.
void add_complement(const Regions& regions, Size frame, Regions& out) {
  std::vector<Rect> rects;
  Rasteriser().cover(regions, 0, regions.size(), frame, true, rects);
  for (const Rect& rect : rects)
    out.add_rectangle({1.0 * rect.left, 1.0 * rect.top}, {1.0 * rect.right, 1.0 * rect.bottom});
}

bool is_collinear(std::span<const Point> points) {
  const auto from_first = [first = points[0]](Point point) {
    return Point{point.x - first.x, point.y - first.y};
  };
  const auto length = [&](Point point) {
    return std::hypot(from_first(point).x, from_first(point).y);
  };
  const Point axis = from_first(std::ranges::max(points, {}, length));
  const double rounding = 1e-9 * (axis.x * axis.x + axis.y * axis.y);
  return std::ranges::all_of(points, [&](Point point) {
    return std::abs(axis.x * from_first(point).y - axis.y * from_first(point).x) <= rounding;
  });
}

}  // namespace

Reshaping reshaping_between(Size drawn_for, Size frame, double pixel_aspect) {
  const double before = aspect_of(drawn_for);
  const double stored = aspect_of(frame);
  const double shown = stored * pixel_aspect;
  // The regions may have been drawn on the stored pixels, or on a picture of them as they are
  // shown.
  if (std::min(std::abs(stored / before - 1), std::abs(shown / before - 1)) <= kAspectTolerance)
    return Reshaping::kNone;
  return (before - 1) * (shown - 1) < 0 ? Reshaping::kTurned : Reshaping::kOtherAspect;
}

Regions in_any_place(const Regions& drawn, Size drawn_for, Size frame, double pixel_aspect) {
  Regions all;
  for (const Point zoom : possible_zooms(drawn_for, frame, pixel_aspect))
    all.add_scaled(drawn, drawn_for, frame, zoom);
  return all;
}

// The rasteriser has only unions and complements. An intersection is the complement of the union of
// the complements.
Regions in_all_places(const Regions& drawn, Size drawn_for, Size frame, double pixel_aspect) {
  Regions outside_any;
  for (const Point zoom : possible_zooms(drawn_for, frame, pixel_aspect)) {
    Regions one;
    one.add_scaled(drawn, drawn_for, frame, zoom);
    add_complement(one, frame, outside_any);
  }
  Regions shared;
  add_complement(outside_any, frame, shared);
  return shared;
}

std::string find_empty_region(const Regions& drawn, Size drawn_for) {
  const auto checked_side = [](int side) {
    return std::min(side * ceil_div(kMinCheckedSide, side), kMaxImageSide);
  };
  const Size frame{checked_side(drawn_for.width), checked_side(drawn_for.height)};
  const bool is_in_pixels = std::min(drawn_for.width, drawn_for.height) >= kMinPixelSide;
  Regions scaled;
  scaled.add_scaled(drawn, drawn_for, frame);
  Rasteriser rasteriser;
  std::vector<Rect> rects;
  const auto fault_of = [&](int region) -> const char* {
    if (is_collinear(drawn.corners(region))) return "has no area in";
    if (is_in_pixels && drawn.longer_side(region) <= 1) return "is no larger than one pixel of";
    rects.clear();
    rasteriser.cover(scaled, region, region + 1, frame, false, rects);
    return rects.empty() ? "has no part in" : nullptr;
  };
  for (int i = 0; i < drawn.size(); i++) {
    const char* fault = fault_of(i);
    if (fault == nullptr) continue;
    return "Region " + std::to_string(i + 1) + " of regions covers nothing, because it " + fault +
           " a frame of " + std::to_string(drawn_for.width) + "x" +
           std::to_string(drawn_for.height) +
           ". Give x,y,w,h in the pixels of regions-size, or in fractions of the frame with "
           "regions-size=1x1.";
  }
  return {};
}

}  // namespace cudafilters::blur
