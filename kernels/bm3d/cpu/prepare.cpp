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

// A row of a component's levels, mirrored past the plane's edges.
auto mirrored_row(const Image& in, SampleFormat sample, int component, int y) {
  const Plane& plane = in.planes[component];
  return [row = &plane.at(0, mirrored(y, plane.height)), step = ptrdiff_t{plane.step},
          width = plane.width,
          sample](int x) { return load_level(row + mirrored(x, width) * step, sample); };
}

// RGB is always 8-bit.
void prepare_rgb_row(LayerWork& layer, const Image& in, int y) {
  const auto r = mirrored_row(in, {}, 0, y);
  const auto g = mirrored_row(in, {}, 1, y);
  const auto b = mirrored_row(in, {}, 2, y);
  const Levels levels({}, layer.work[0].sigma);
  for (int x = 0; x < layer.x.size; x++) {
    const std::array colour = {levels.centred(r(x)), levels.centred(g(x)), levels.centred(b(x))};
    for (int channel = 0; channel < kMaxChannels; channel++) {
      layer.work[channel].noisy[y][x] = opponent(channel, colour[0], colour[1], colour[2]);
    }
  }
  fill_guide_row(layer, y, [&](int x) { return guide_sample(r(x) + g(x) + b(x), 3, {}); });
}

template <bool kIsDeep>
void prepare_row(LayerWork& layer, const Image& in, int y) {
  const SampleFormat sample = kIsDeep ? in.sample : SampleFormat{};
  for (int i = 0; i < layer.channels; i++) {
    const auto row = mirrored_row(in, sample, layer.first_channel + i, y);
    const Levels levels(sample, layer.work[i].sigma);
    float* noisy = layer.work[i].noisy[y];
    for (int x = 0; x < layer.x.size; x++) noisy[x] = levels.centred(row(x));
  }
  if (layer.first_channel == 0) {
    const auto luma = mirrored_row(in, sample, 0, y);
    fill_guide_row(layer, y, [&](int x) { return guide_sample(luma(x), 1, sample); });
    return;
  }
  // Chroma is always halved across, and may be halved down.
  const auto top = mirrored_row(in, sample, 0, y << in.chroma_shift_y);
  const auto bottom = mirrored_row(in, sample, 0, (y << in.chroma_shift_y) + in.chroma_shift_y);
  fill_guide_row(layer, y, [&](int x) {
    return guide_sample(top(2 * x) + top(2 * x + 1) + bottom(2 * x) + bottom(2 * x + 1), 4, sample);
  });
}

}  // namespace

void prepare_band(LayerWork& layer, const Image& in, int band) {
  const auto prepare = in.colour == Colour::kRgb ? prepare_rgb_row
                       : in.sample.bytes() == 1  ? prepare_row<false>
                                                 : prepare_row<true>;
  for (int y = band * kBandRows; y < band_end(layer, band); y++) prepare(layer, in, y);
}

void renew_guide_band(LayerWork& layer, Colour colour, int band) {
  for (int y = band * kBandRows; y < band_end(layer, band); y++) {
    const float* basic = layer.work[0].basic[y];
    fill_guide_row(layer, y, [&](int x) { return guide_of_estimate(basic[x], colour); });
  }
}

}  // namespace cudafilters::bm3d::host
