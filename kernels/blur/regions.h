// The shapes that a mask is made of, and their text form.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/core/image.h"

namespace cudafilters::blur {

constexpr int kMaxRegionNumbers = 50'000;

// Pixel (x, y) is the square from (x, y) to (x + 1, y + 1).
struct Point {
  double x, y;

  bool operator==(const Point&) const = default;
};

// A list of shapes. Each covers the pixels around whose centres its winding number is not zero.
class Regions {
 public:
  void add_rectangle(Point corner, Point opposite);
  void add_polygon(std::span<const Point> corners);
  // Adds regions that were drawn on a frame of any size. Rectangles grow to whole pixels.
  // `zoom` enlarges them further, about the middle of the frame.
  void add_scaled(const Regions& others, Size drawn_for, Size frame, Point zoom = {1, 1});
  // Keeps the capacity, so that refilling the list for each frame does not allocate.
  void clear();

  [[nodiscard]] int size() const { return static_cast<int>(shapes_.size()); }
  [[nodiscard]] std::span<const Point> corners(int region) const;
  // These measure the region's bounding box, including any part outside the frame.
  [[nodiscard]] double shorter_side(int region) const;
  [[nodiscard]] double longer_side(int region) const;

  bool operator==(const Regions&) const = default;

 private:
  struct Shape {
    size_t first, count;
    bool is_rectangle;

    bool operator==(const Shape&) const = default;
  };

  [[nodiscard]] double extent(int region, double Point::*axis) const;

  std::vector<Shape> shapes_;
  std::vector<Point> points_;
};

// Parses `x,y,w,h` rectangles and `x,y,x,y,x,y,...` polygons, joined by semicolons. On bad text,
// both parsers throw an Error that gives the position.
Regions parse_regions(std::string_view text);

struct DrawnFor {
  Size size;                  // in the regions' units
  std::optional<Size> shape;  // the picture's aspect ratio, if the units are not square
};

// Parses `WxH`, or `WxH@WxH` with a shape.
DrawnFor parse_size(std::string_view text);

}  // namespace cudafilters::blur
