#include "kernels/draw/surface.h"

#include <algorithm>

namespace cudafilters::draw {

Surface Placement::surface_of(const Image& image) const {
  const Plane& first = image.planes[planes[0]];
  return {first.data,  first.stride, first.step / channels, channels,
          first.width, first.height, image.sample};
}

Pixel Placement::pixel_of(const Levels& levels, SampleFormat sample) const {
  Pixel pixel{};
  for (int i = 0; i < channels; i++) pixel[i] = levels[planes[i]] << sample.shift;
  return pixel;
}

std::optional<Rect> Placement::project(Rect rect, const Surface& surface) const {
  const auto luma_row = [&](int frame_row) {
    if (field == Field::kFrame) return frame_row;
    return field == Field::kTop ? (frame_row + 1) / 2 : frame_row / 2;
  };
  const int top = luma_row(rect.top);
  const int bottom = luma_row(rect.bottom);
  if (top >= bottom || rect.left >= rect.right) return std::nullopt;
  // At some heights the bottom field's last luma row has no chroma row of its own, and shares the
  // one above.
  const auto [across, down] = subsampling;
  return Rect{rect.left / across, min(top / down, surface.height - 1), ceil_div(rect.right, across),
              min(ceil_div(bottom, down), surface.height)};
}

std::vector<Placement> find_surfaces(const Image& image, Field field) {
  std::vector<Placement> placements;
  for (int i = 0; i < static_cast<int>(image.planes.size()); i++) {
    const Plane& plane = image.planes[i];
    if (plane.empty()) continue;
    const bool is_chroma = image.colour == Colour::kYuv && (i == 1 || i == 2);
    const Size subsampling =
        is_chroma ? Size{1 << image.chroma_shift_x, 1 << image.chroma_shift_y} : Size{1, 1};
    const bool joins =
        i > 0 && plane.step > image.sample.bytes() && plane.step == image.planes[i - 1].step;
    if (!joins) placements.push_back({.subsampling = subsampling, .field = field});
    Placement& placement = placements.back();
    placement.planes[placement.channels++] = i;
    std::sort(placement.planes.begin(), placement.planes.begin() + placement.channels,
              [&](int a, int b) { return image.planes[a].data < image.planes[b].data; });
  }
  return placements;
}

}  // namespace cudafilters::draw
