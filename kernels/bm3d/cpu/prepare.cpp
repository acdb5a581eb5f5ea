// Turns any pixel format into the planes that the other stages read.
#include "kernels/bm3d/cpu/stages.h"

namespace cudafilters::bm3d::host {
namespace {

template <typename Guide>
void fill_guide_row(LayerWork& layer, int y, Guide guide) {
  std::array<int16_t, 2>* pairs = layer.guide_pairs[y];
  int16_t sample = guide(0);
  for (int x = 1; x < layer.x.size; x++) {
    const int16_t next = guide(x);
    pairs[x - 1] = {sample, next};
    sample = next;
  }
}

// A row of a plane, mirrored past the plane's edges.
auto mirrored_row(const Plane& plane, int y) {
  return [row = &plane.at(0, mirrored(y, plane.height)), step = ptrdiff_t{plane.step},
          width = plane.width](int x) -> int { return row[mirrored(x, width) * step]; };
}

void prepare_rgb_row(LayerWork& layer, const Image& in, int y) {
  const auto r = mirrored_row(in.planes[0], y);
  const auto g = mirrored_row(in.planes[1], y);
  const auto b = mirrored_row(in.planes[2], y);
  for (int channel = 0; channel < layer.channels; channel++) {
    float* noisy = layer.work[channel].noisy[y];
    for (int x = 0; x < layer.x.size; x++) noisy[x] = opponent(channel, r(x), g(x), b(x));
  }
  fill_guide_row(layer, y, [&](int x) { return guide_sample(r(x) + g(x) + b(x), 3); });
}

void prepare_row(LayerWork& layer, const Image& in, int y) {
  for (int i = 0; i < layer.channels; i++) {
    const auto levels = mirrored_row(in.planes[layer.first_channel + i], y);
    float* noisy = layer.work[i].noisy[y];
    for (int x = 0; x < layer.x.size; x++) noisy[x] = centred(levels(x));
  }
  if (layer.first_channel == 0) {
    const auto luma = mirrored_row(in.planes[0], y);
    fill_guide_row(layer, y, [&](int x) { return guide_sample(luma(x), 1); });
    return;
  }
  // Chroma is always halved across, and may be halved down.
  const auto top = mirrored_row(in.planes[0], y << in.chroma_shift_y);
  const auto bottom = mirrored_row(in.planes[0], (y << in.chroma_shift_y) + in.chroma_shift_y);
  fill_guide_row(layer, y, [&](int x) {
    return guide_sample(top(2 * x) + top(2 * x + 1) + bottom(2 * x) + bottom(2 * x + 1), 4);
  });
}

}  // namespace

void prepare_band(LayerWork& layer, const Image& in, int band) {
  for (int y = band * kBandRows; y < std::min((band + 1) * kBandRows, layer.y.size); y++) {
    (in.colour == Colour::kRgb ? prepare_rgb_row : prepare_row)(layer, in, y);
  }
}

}  // namespace cudafilters::bm3d::host
