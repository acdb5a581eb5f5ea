// Ends a pass: spreads the corner weights by the taper, and divides the sums by them. The loops run
// over short runs of a row, for the compiler to vectorise for each instruction set.
#include "kernels/denoise/bm3d/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/finish.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::host::HWY_NAMESPACE {

constexpr int kRun = 256;
using Noise = std::array<float, kRun>;

struct Run {
  int x, y, length;
};

template <typename Work>
HWY_INLINE void for_each_run(const Layer& layer, int band, const Work& work) {
  for (int y = band * kBandRows; y < band_end(layer, band); y++) {
    for (int x = 0; x < layer.x.size; x += kRun) work(Run{x, y, std::min(kRun, layer.x.size - x)});
  }
}

template <typename Types>
void divide(FrameSums<Types>& frame, float sigma, Run run, Noise& noise) {
  constexpr Taper kTaper{};  // symmetric, so it needs no reversing
  std::array<float, kRun + kBlock - 1> columns{};
  for (int i = 0; i < kBlock; i++) {
    const auto* corners = frame.weights[run.y + i] + run.x;
    for (int x = 0; x < run.length + kBlock - 1; x++) {
      columns[x] += kTaper.at[i] * static_cast<float>(corners[x]);
    }
  }
  auto* sums = frame.noise[run.y] + run.x;
  for (int x = 0; x < run.length; x++) {
    float weight = 0;
    for (int i = 0; i < kBlock; i++) weight += kTaper.at[i] * columns[x + i];
    noise[x] = removed_noise(static_cast<float>(sums[x]), weight, sigma);
    sums[x] = 0;
  }
}

void take_noise(ChannelWork& channel, Run run, Noise& noise) {
  std::visit([&](auto& sums) HWY_ATTR { divide(sums, channel.sigma, run, noise); }, channel.sums);
}

void finish_basic(LayerWork& layer, int band) {
  for (ChannelWork& channel : layer.work) {
    for_each_run(layer, band, [&](Run run) HWY_ATTR {
      Noise noise;
      take_noise(channel, run, noise);
      const float* noisy = channel.noisy[run.y] + run.x;
      float* basic = channel.basic[run.y] + run.x;
      for (int x = 0; x < run.length; x++) basic[x] = noisy[x] - noise[x];
    });
  }
}

// The last tiles may overhang the layer. What does is left as it came.
void finish_float(LayerWork& layer, const FloatChannels& channels, int band) {
  for (int i = 0; i < layer.channels; i++) {
    const FloatChannel& channel = channels[layer.first_channel + i];
    const bool is_last = band_end(layer, band) == layer.y.size;
    const int rows = (is_last ? channel.noisy.height : band_end(layer, band)) - band * kBandRows;
    std::copy_n(&channel.noisy.at(0, band * kBandRows), rows * channel.noisy.width,
                &channel.estimate.at(0, band * kBandRows));
    for_each_run(layer, band, [&](Run run) HWY_ATTR {
      Noise noise;
      take_noise(layer.work[i], run, noise);
      float* estimate = &channel.estimate.at(run.x, run.y);
      for (int x = 0; x < run.length; x++) estimate[x] -= noise[x];
    });
  }
}

struct Output {
  const Image& in;
  const Image& out;
  int component;
  View view;
  float sigma;
};

// Levels are gathered and scattered apart from the arithmetic, which is then vectors.
template <bool kIsDeep>
void write_run(const Output& output, Run run, const Noise& noise) {
  const SampleFormat sample = kIsDeep ? output.in.sample : SampleFormat{};
  const Presenter present(output.in, sample, output.component, output.view, output.sigma);
  const Plane in = output.in.planes[output.component];
  const Plane out = output.out.planes[output.component];
  if (run.y >= out.height) return;
  const int length = std::min(run.length, out.width - run.x);
  std::array<int, kRun> levels;
  for (int i = 0; i < length; i++) levels[i] = load_level(&in.at(run.x + i, run.y), sample);
  for (int i = 0; i < length; i++) {
    levels[i] = present.view(run.x + i, levels[i], present.result(levels[i], noise[i]));
  }
  for (int i = 0; i < length; i++) sample.store(&out.at(run.x + i, run.y), levels[i]);
}

void finish_image(LayerWork& layer, const Image& in, const Image& out, View view, int band) {
  for_each_run(layer, band, [&](Run run) HWY_ATTR {
    std::array<Noise, kMaxChannels> noise;
    for (int i = 0; i < layer.channels; i++) take_noise(layer.work[i], run, noise[i]);
    for (int x = 0; in.colour == Colour::kRgb && x < run.length; x++) {
      const std::array opponents = {noise[0][x], noise[1][x], noise[2][x]};
      for (int i = 0; i < kMaxChannels; i++) {
        noise[i][x] = primary(i, opponents[0], opponents[1], opponents[2]);
      }
    }
    const auto write = in.sample.bytes() == 1 ? write_run<false> : write_run<true>;
    for (int i = 0; i < layer.channels; i++) {
      const float sigma = layer.work[noise_channel(in, i)].sigma;
      write({in, out, layer.first_channel + i, view, sigma}, run, noise[i]);
    }
    if (layer.first_channel == 0) write({in, out, Image::kAlpha, View::kResult, 0}, run, Noise{});
  });
}

}  // namespace cudafilters::denoise::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::host {

HWY_EXPORT(finish_basic);
HWY_EXPORT(finish_image);
HWY_EXPORT(finish_float);

void finish_basic_band(LayerWork& layer, int band) {
  HWY_DYNAMIC_DISPATCH(finish_basic)(layer, band);
}

void finish_float_band(LayerWork& layer, const FloatChannels& channels, int band) {
  HWY_DYNAMIC_DISPATCH(finish_float)(layer, channels, band);
}

void finish_image_band(LayerWork& layer, const Image& in, const Image& out, View view, int band) {
  HWY_DYNAMIC_DISPATCH(finish_image)(layer, in, out, view, band);
}

}  // namespace cudafilters::denoise::host
#endif
