// Turns any pixel format into the planes that the other stages read.
#include "kernels/denoise/bm3d/cpu/stages.h"

namespace cudafilters::denoise::host {
namespace {

template <typename Guide>
void fill_guide_row(LayerWork& layer, int y, Guide guide) {
  std::array<int16_t, 2>* pairs = layer.guide_pairs[y];
  std::array<int16_t, kMaxImageSide> samples;
  const int size = layer.x.size;
  for (int x = 0; x < size; x++) samples[x] = guide(x);
  for (int x = 0; x < size - 1; x++) pairs[x] = {samples[x], samples[x + 1]};
}

// A row of a component's levels, side by side so that the loops over it are vectors.
class Row {
 public:
  // Mirrored past the plane's edges, out to `length`.
  Row(const Image& in, int component, int y, int length) {
    const Plane plane = in.planes[component];
    const SampleFormat sample = in.sample;
    const uint8_t* first = &plane.at(0, mirrored(y, plane.height));
    if (plane.step == 1) {
      std::copy_n(first, plane.width, levels_.begin());
    } else {
      for (ptrdiff_t x = 0; x < plane.width; x++)
        levels_[x] = load_level(first + x * plane.step, sample);
    }
    for (int x = plane.width; x < length; x++) levels_[x] = levels_[mirrored(x, plane.width)];
  }

  int operator[](int x) const { return levels_[x]; }

 private:
  std::array<uint16_t, kMaxImageSide> levels_;
};

// RGB is always 8-bit.
void prepare_rgb_row(LayerWork& layer, const Image& in, int y) {
  const int size = layer.x.size;
  const Row r(in, 0, y, size);
  const Row g(in, 1, y, size);
  const Row b(in, 2, y, size);
  const Levels levels({}, layer.work[0].sigma);
  for (int channel = 0; channel < kMaxChannels; channel++) {
    float* noisy = layer.work[channel].noisy[y];
    for (int x = 0; x < size; x++) {
      noisy[x] =
          opponent(channel, levels.centred(r[x]), levels.centred(g[x]), levels.centred(b[x]));
    }
  }
  fill_guide_row(layer, y, [&](int x) { return guide_sample(r[x] + g[x] + b[x], 3, {}); });
}

void prepare_row(LayerWork& layer, const Image& in, int y) {
  const SampleFormat sample = in.sample;
  const int size = layer.x.size;
  for (int i = 0; i < layer.channels; i++) {
    const Row row(in, layer.first_channel + i, y, size);
    const Levels levels(sample, layer.work[i].sigma);
    float* noisy = layer.work[i].noisy[y];
    for (int x = 0; x < size; x++) noisy[x] = levels.centred(row[x]);
    if (layer.first_channel + i > 0) continue;
    fill_guide_row(layer, y, [&](int x) { return guide_sample(row[x], 1, sample); });
  }
  if (layer.first_channel == 0) return;
  // Chroma is always halved across, and may be halved down.
  const Row top(in, 0, y << in.chroma_shift_y, 2 * size);
  const Row bottom(in, 0, (y << in.chroma_shift_y) + in.chroma_shift_y, 2 * size);
  fill_guide_row(layer, y, [&](int x) {
    return guide_sample(top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1], 4, sample);
  });
}

}  // namespace

void prepare_band(LayerWork& layer, const Image& in, int band) {
  const auto prepare = in.colour == Colour::kRgb ? prepare_rgb_row : prepare_row;
  for (int y = band * kBandRows; y < band_end(layer, band); y++) prepare(layer, in, y);
}

void prepare_float_band(LayerWork& layer, const Plan& plan, const FloatChannels& channels,
                        int band) {
  for (int y = band * kBandRows; y < band_end(layer, band); y++) {
    for (int i = 0; i < layer.channels; i++) {
      std::copy_n(&channels[layer.first_channel + i].noisy.at(0, y), layer.x.size,
                  layer.work[i].noisy[y]);
    }
    const Table<float> luma = channels[0].noisy;
    if (layer.first_channel == 0) {
      fill_guide_row(layer, y,
                     [&](int x) { return guide_of_estimate(luma.at(x, y), plan.colour); });
    } else {
      fill_guide_row(layer, y,
                     [&](int x) { return chroma_guide(luma, plan.chroma_shift_y, x, y); });
    }
  }
}

void renew_guide_band(LayerWork& layer, Colour colour, int band) {
  for (int y = band * kBandRows; y < band_end(layer, band); y++) {
    const float* basic = layer.work[0].basic[y];
    fill_guide_row(layer, y, [&](int x) { return guide_of_estimate(basic[x], colour); });
  }
}

}  // namespace cudafilters::denoise::host
