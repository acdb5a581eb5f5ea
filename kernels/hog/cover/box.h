// A rectangle with fractional edges, which may cross the edge of the frame.
#pragma once

#include <algorithm>

namespace cudafilters::hog::cover {

struct Box {
  float left = 0, top = 0, right = 0, bottom = 0;

  static Box around(float x, float y, float width, float height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }

  [[nodiscard]] float x() const { return (left + right) / 2; }
  [[nodiscard]] float y() const { return (top + bottom) / 2; }
  [[nodiscard]] float width() const { return right - left; }
  [[nodiscard]] float height() const { return bottom - top; }
  [[nodiscard]] float area() const { return std::max(width(), 0.0F) * std::max(height(), 0.0F); }

  [[nodiscard]] Box moved(float dx, float dy) const {
    return {left + dx, top + dy, right + dx, bottom + dy};
  }
  [[nodiscard]] Box grown(float margin) const {
    return {left - margin, top - margin, right + margin, bottom + margin};
  }
  [[nodiscard]] Box scaled(float factor) const {
    return {left * factor, top * factor, right * factor, bottom * factor};
  }
};

inline Box intersection(const Box& a, const Box& b) {
  return {std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
          std::min(a.bottom, b.bottom)};
}

// Most pairs do not, and one branch for all four tests is easier to predict than four.
inline bool touch(const Box& a, const Box& b) {
  const Box shared = intersection(a, b);
  return std::min(shared.width(), shared.height()) > 0;
}

// The least box that holds both.
inline Box hull(const Box& a, const Box& b) {
  return {std::min(a.left, b.left), std::min(a.top, b.top), std::max(a.right, b.right),
          std::max(a.bottom, b.bottom)};
}

// Intersection over union.
inline float overlap(const Box& a, const Box& b) {
  const float shared = intersection(a, b).area();
  return shared / (a.area() + b.area() - shared);
}

}  // namespace cudafilters::hog::cover
