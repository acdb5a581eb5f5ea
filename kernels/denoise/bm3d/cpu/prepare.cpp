// Makes the noisy planes and the guide, from an image of any format. The loops are
// plain, for the compiler to vectorise for each instruction set.
#include "kernels/denoise/bm3d/cpu/stages.h"
#include "kernels/denoise/bm3d/guide.h"
#include "kernels/denoise/convert/samples.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/prepare.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

template <typename SampleAt>
void fill_guide_row(const Layer& layer, const Guide& guide, int y, SampleAt sample_at) {
  // A store of a byte might change anything else, which would keep the loop from being vectorised.
  std::array<int8_t, kMaxImageSide> samples;
  const int size = layer.x.size;
  for (int x = 0; x < size; x++) samples[x] = static_cast<int8_t>(sample_at(x));
  std::copy_n(samples.begin(), size, guide.row(y));
}

// A copy of one row of a component, with no gaps, so that loops over it are vectorised.
class Row {
 public:
  // The row is mirrored past the plane's edges, out to `length`.
  Row(const Image& in, int component, int y, int length) {
    const Plane plane = in.planes[component];
    const SampleFormat sample = in.sample;
    const uint8_t* first = &plane.at(0, convert::mirrored(y, plane.height));
    if (plane.step == 1) {
      std::copy_n(first, plane.width, levels_.begin());
    } else {
      for (ptrdiff_t x = 0; x < plane.width; x++)
        levels_[x] = convert::load_level(first + x * plane.step, sample);
    }
    for (int x = plane.width; x < length; x++)
      levels_[x] = levels_[convert::mirrored(x, plane.width)];
  }

  int operator[](int x) const { return levels_[x]; }

 private:
  std::array<uint16_t, kMaxImageSide> levels_;
};

void prepare_rgb_row(const Layer& layer, int y, const Image& in, const Noise& noise,
                     const FloatTables& planes, const Guide& guide) {
  const SampleFormat sample = in.sample;
  const int size = layer.x.size;
  const Row r(in, 0, y, size);
  const Row g(in, 1, y, size);
  const Row b(in, 2, y, size);
  const convert::Centring centring(sample, noise[0].sigma());
  for (int channel = 0; channel < kMaxChannels; channel++) {
    float* noisy = planes[channel].row(y);
    for (int x = 0; x < size; x++) {
      noisy[x] = convert::opponent(channel, centring.centred(r[x]), centring.centred(g[x]),
                                   centring.centred(b[x]));
    }
  }
  fill_guide_row(layer, guide, y,
                 [&](int x) HWY_ATTR { return guide_of_samples(r[x] + g[x] + b[x], 3, sample); });
}

void prepare_row(const Layer& layer, int y, const Image& in, const Noise& noise,
                 const FloatTables& planes, const Guide& guide) {
  const SampleFormat sample = in.sample;
  const int size = layer.x.size;
  for (int i = layer.first_channel; i < layer.end_channel(); i++) {
    const Row row(in, i, y, size);
    const convert::Centring centring(sample, noise[i].sigma());
    float* noisy = planes[i].row(y);
    for (int x = 0; x < size; x++) noisy[x] = centring.centred(row[x]);
    if (i > 0) continue;
    fill_guide_row(layer, guide, y,
                   [&](int x) HWY_ATTR { return guide_of_samples(row[x], 1, sample); });
  }
  if (layer.first_channel == 0) return;
  if (in.chroma_shift_x == 2) {
    const Row luma(in, 0, y, 4 * size);
    return fill_guide_row(layer, guide, y, [&](int x) HWY_ATTR {
      return guide_of_samples(luma[4 * x] + luma[4 * x + 1] + luma[4 * x + 2] + luma[4 * x + 3], 4,
                              sample);
    });
  }
  // Any other subsampled chroma is halved across, and may be halved down.
  const Row top(in, 0, y << in.chroma_shift_y, 2 * size);
  const Row bottom(in, 0, (y << in.chroma_shift_y) + in.chroma_shift_y, 2 * size);
  fill_guide_row(layer, guide, y, [&](int x) HWY_ATTR {
    return guide_of_samples(top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1], 4,
                            sample);
  });
}

void prepare_image(const Layer& layer, int band, const Image& in, const Noise& noise,
                   const FloatTables& noisy, const Guide& guide) {
  const auto prepare = in.colour == Colour::kRgb ? prepare_rgb_row : prepare_row;
  for (int y = band * kBandRows; y < band_end(layer, band); y++)
    prepare(layer, y, in, noise, noisy, guide);
}

void make_guide(const Layer& layer, int band, const Table<float>& luma, const Plan& plan,
                const Guide& guide) {
  for (int y = band * kBandRows; y < band_end(layer, band); y++) {
    if (layer.first_channel == 0) {
      fill_guide_row(layer, guide, y,
                     [&](int x) HWY_ATTR { return guide_of_value(luma.at(x, y), plan.colour); });
    } else {
      fill_guide_row(layer, guide, y,
                     [&](int x) HWY_ATTR { return chroma_guide(luma, plan.chroma_shift, x, y); });
    }
  }
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::cpu {

HWY_EXPORT(prepare_image);
HWY_EXPORT(make_guide);

void prepare_band(const Layer& layer, int band, const Image& in, const Noise& noise,
                  const FloatTables& noisy, const Guide& guide) {
  HWY_DYNAMIC_DISPATCH(prepare_image)(layer, band, in, noise, noisy, guide);
}

void make_guide_band(const Layer& layer, int band, const Table<float>& luma, const Plan& plan,
                     const Guide& guide) {
  HWY_DYNAMIC_DISPATCH(make_guide)(layer, band, luma, plan, guide);
}

}  // namespace cudafilters::denoise::bm3d::cpu
#endif
