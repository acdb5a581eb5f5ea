// A drawn scene for the tests of mode=cover. Its figure is a plain block, which no detector finds.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/hog/hog.h"
#include "tests/support/picture.h"

namespace cudafilters::test {

struct Yard {
  Size size{160, 120};
  hog::Detection figure{};                     // none if it has no width
  std::array<double, 3> colour{45, 110, 150};  // with luma below 0, only its chroma differs
  double light = 1;
  double pan = 0;   // pixels
  double zoom = 1;  // about the middle

  [[nodiscard]] Picture picture(GstVideoFormat format = GST_VIDEO_FORMAT_I420) const {
    Picture picture(format, size.width, size.height);
    const Image image = picture.image();
    picture.fill([&](int component, int x, int y) {
      if (component > 0) {
        x <<= image.chroma_shift_x;
        y <<= image.chroma_shift_y;
      }
      const bool is_figure = x >= figure.x && x < figure.x + figure.width && y >= figure.y &&
                             y < figure.y + figure.height;
      if (component > 0) return is_figure && component < 3 ? colour[component] : 128;
      const double across = (x - size.width / 2.0) / zoom + pan;
      const double down = (y - size.height / 2.0) / zoom;
      const double ground = 140 + 35 * std::sin(across / 4.3 + 2 * std::sin(down / 13)) +
                            25 * std::sin(down / 3.7 + across / 17);
      return light * (is_figure && colour[0] >= 0 ? colour[0] : ground);
    });
    return picture;
  }
};

// The share of the rectangle's pixels that lie in a box.
inline double covered_share(const hog::Detection& of, std::span<const hog::Detection> boxes) {
  int covered = 0;
  for (int y = of.y; y < of.y + of.height; y++) {
    for (int x = of.x; x < of.x + of.width; x++) {
      covered += std::ranges::any_of(boxes, [&](const hog::Detection& box) {
        return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
      });
    }
  }
  return 1.0 * covered / (of.width * of.height);
}

}  // namespace cudafilters::test
