#include "kernels/hog/pyramid.h"

#include <algorithm>
#include <cmath>

namespace cudafilters::hog {
namespace {

void add_taps(int from, int to, std::vector<Tap>& taps) {
  // OpenCV computes the scale this way and not as from / to. The last bit decides how a weight that
  // falls on a half is rounded.
  const double scale = 1 / (static_cast<double>(to) / from);
  for (int i = 0; i < to; i++) {
    const double position = std::clamp<double>((i + 0.5) * scale - 0.5, 0, from - 1);
    const double first = std::floor(position);
    taps.push_back({static_cast<uint16_t>(first),
                    static_cast<uint16_t>(std::rint((position - first) * Tap::kUnit))});
  }
}

}  // namespace

Pyramid::Pyramid(Size frame, const Model& model, double scale_step) {
  double scale = 1;
  for (int i = 0; i < (scale_step > 1 ? model.max_levels : 1); i++) {
    const Size size{static_cast<int>(std::rint(frame.width / scale)),
                    static_cast<int>(std::rint(frame.height / scale))};
    if (size.width < model.window.width || size.height < model.window.height) break;
    levels.push_back({scale, size, taps.size()});
    add_taps(frame.width, size.width, taps);
    add_taps(frame.height, size.height, taps);
    scale *= scale_step;
  }
}

}  // namespace cudafilters::hog
