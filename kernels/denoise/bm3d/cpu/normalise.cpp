// Ends a pass. The loops are plain, for the compiler to vectorise for each instruction set.
#include "kernels/denoise/bm3d/cpu/stages.h"
#include "kernels/denoise/convert/samples.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/normalise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/denoise/bm3d/cpu/divide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE {

template <typename Work>
HWY_INLINE void for_each_run(const Layer& layer, int band, const Work& work) {
  for (int y = band * kBandRows; y < band_end(layer, band); y++) {
    for (int x = 0; x < layer.x.size; x += Run::kMaxLength)
      work(Run{x, y, min(Run::kMaxLength, layer.x.size - x)});
  }
}

void divide_tiled(const Accumulator<TiledPrecision>& accumulator, float sigma, Run run,
                  RunValues& noise) {
  divide(accumulator, sigma, run, noise);
}

void copy_beyond_layer(const Layer& layer, int band, const Table<float>& in,
                       const Table<float>& out) {
  const int end = band_end(layer, band) == layer.y.size ? out.height : band_end(layer, band);
  for (int y = band * kBandRows; y < end; y++) {
    const int first = y < layer.y.size ? layer.x.size : 0;
    std::copy(in.row(y) + first, in.row(y) + out.width, out.row(y) + first);
  }
}

void normalise_planes(const Layer& layer, int band, const FloatTables& in, const TakeNoise& take,
                      const FloatTables& out) {
  for (int channel = layer.first_channel; channel < layer.end_channel(); channel++) {
    for_each_run(layer, band, [&](Run run) HWY_ATTR {
      RunValues noise;
      const float* from = &in[channel].at(run.x, run.y);
      float* to = &out[channel].at(run.x, run.y);
      prefetch(from + in[channel].width, run.length);
      prefetch(to + out[channel].width, run.length);
      take(channel, run, noise);
      for (int x = 0; x < run.length; x++) to[x] = from[x] - noise[x];
    });
    copy_beyond_layer(layer, band, in[channel], out[channel]);
  }
}

struct Component {
  const Image& in;
  const Image& out;
  int index;
  View view;
  float sigma;
};

// The samples are loaded and stored in loops of their own, so that the arithmetic is vectorised.
template <bool kIsDeep>
void write_run(const Component& component, Run run, const RunValues& noise) {
  const SampleFormat sample = kIsDeep ? component.in.sample : SampleFormat{};
  const convert::ViewRenderer render(component.in, sample, component.index, component.view,
                                     component.sigma);
  const Plane in = component.in.planes[component.index];
  const Plane out = component.out.planes[component.index];
  if (run.y >= out.height) return;
  const int length = min(run.length, out.width - run.x);
  std::array<int, Run::kMaxLength> levels;
  for (int i = 0; i < length; i++)
    levels[i] = convert::load_level(&in.at(run.x + i, run.y), sample);
  for (int i = 0; i < length; i++)
    levels[i] = render.view(run.x + i, levels[i], render.result(levels[i], noise[i]));
  for (int i = 0; i < length; i++) sample.store(&out.at(run.x + i, run.y), levels[i]);
}

void normalise_image(const Layer& layer, int band, const Image& in, const TakeNoise& take,
                     const Noise& noise, View view, const Image& out) {
  for_each_run(layer, band, [&](Run run) HWY_ATTR {
    PerChannel<RunValues> removed;
    for (int i = layer.first_channel; i < layer.end_channel(); i++) take(i, run, removed[i]);
    for (int x = 0; in.colour == Colour::kRgb && x < run.length; x++) {
      const std::array opponents = {removed[0][x], removed[1][x], removed[2][x]};
      for (int i = 0; i < kMaxChannels; i++)
        removed[i][x] = convert::primary(i, opponents[0], opponents[1], opponents[2]);
    }
    const auto write = in.sample.bytes() == 1 ? write_run<false> : write_run<true>;
    for (int i = layer.first_channel; i < layer.end_channel(); i++)
      write({in, out, i, view, noise[convert::noise_channel(in, i)].sigma()}, run, removed[i]);
    if (layer.first_channel == 0) write({in, out, Image::kAlpha, View::kResult, 0}, run, {});
  });
}

}  // namespace cudafilters::denoise::bm3d::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::cpu {

HWY_EXPORT(divide_tiled);
HWY_EXPORT(normalise_planes);
HWY_EXPORT(normalise_image);

void take_noise(const Accumulator<TiledPrecision>& accumulator, float sigma, Run run,
                RunValues& noise) {
  HWY_DYNAMIC_DISPATCH(divide_tiled)(accumulator, sigma, run, noise);
}

void normalise_band(const Layer& layer, int band, const FloatTables& in, const TakeNoise& take,
                    const FloatTables& out) {
  HWY_DYNAMIC_DISPATCH(normalise_planes)(layer, band, in, take, out);
}

void normalise_band(const Layer& layer, int band, const Image& in, const TakeNoise& take,
                    const Noise& noise, View view, const Image& out) {
  HWY_DYNAMIC_DISPATCH(normalise_image)(layer, band, in, take, noise, view, out);
}

}  // namespace cudafilters::denoise::bm3d::cpu
#endif
