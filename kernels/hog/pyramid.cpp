#include "kernels/hog/pyramid.h"

#include <algorithm>
#include <cmath>

namespace cudafilters::hog {
namespace {

void add_taps(int from, int to, int padding, std::vector<Tap>& taps) {
  // OpenCV computes the scale this way and not as from / to. The last bit decides how a weight that
  // falls on a half is rounded.
  const double scale = 1 / (static_cast<double>(to) / from);
  for (int i = -padding; i < to + padding; i++) {
    const int own = std::clamp(i, 0, to - 1);
    const double position = std::clamp<double>((own + 0.5) * scale - 0.5, 0, from - 1);
    const double first = std::floor(position);
    taps.push_back({static_cast<uint16_t>(first),
                    static_cast<uint16_t>(std::rint((position - first) * Tap::kUnit))});
  }
}

}  // namespace

Pyramid::Pyramid(Size frame, const Model& model, const Scales& scales) {
  // At least half of a window must fit the picture itself.
  const auto fits = [&](int side, int window) {
    return side + std::min(2 * scales.padding, window / 2) >= window;
  };
  double scale = scales.first;
  for (int i = 0; i < (scales.step > 1 ? model.max_levels : 1); i++) {
    const int width = static_cast<int>(std::rint(frame.width / scale));
    const int height = static_cast<int>(std::rint(frame.height / scale));
    if (!fits(width, model.window.width) || !fits(height, model.window.height)) break;
    levels.push_back(
        {scale, {width + 2 * scales.padding, height + 2 * scales.padding}, taps.size()});
    add_taps(frame.width, width, scales.padding, taps);
    add_taps(frame.height, height, scales.padding, taps);
    scale *= scales.step;
  }
}

}  // namespace cudafilters::hog
