// Ends a pass: spreads the corner weights by the Kaiser window, and divides the numerator by them.
//
// A warp takes a strip of rows and a lane a quad of each, spreading downwards in registers and
// sideways by shuffles. The first two lanes only supply the corners left of the strip.
#pragma once

#include "kernels/denoise/bm3d/cuda/quad.cuh"
#include "kernels/denoise/bm3d/guide.h"

namespace cudafilters::denoise::bm3d::cuda {

constexpr int kStripWarps = 4;
constexpr int kStripThreads = kStripWarps * kWarpSize;
constexpr int kStripRows = 4;
constexpr int kHaloLanes = kBlock / kQuad;
constexpr int kStripWidth = (kWarpSize - kHaloLanes) * kQuad;

struct Strip {
  int top;
  int x;      // of this lane's quad
  bool owns;  // whether the quad is this lane's to write

  __device__ Strip(const Layer& layer, const BlockIndex& block)
      : top((block.y * kStripWarps + warp_index()) * kStripRows),
        x(block.x * kStripWidth + (lane_index() - kHaloLanes) * kQuad),
        owns(lane_index() >= kHaloLanes && x < layer.x.size) {}
};

// What every kernel here reads.
template <typename Precision>
struct Aggregation {
  Geometry geometry;
  Noise noise;
  Accumulators<Precision> accumulators;
};

template <typename T>
struct alignas(min<size_t>(kQuad * sizeof(T), 16)) QuadOf {
  T at[kQuad];
};

template <typename T>
__device__ QuadOf<T>& quad_at(T* plane, int index) {
  return *reinterpret_cast<QuadOf<T>*>(plane + index);
}

// 16-bit weights are loaded as whole words. The compiler would otherwise unpack and repack them.
template <typename T>
__device__ QuadValues load_or_zero(T* plane, int index, bool inside) {
  if constexpr (sizeof(T) == 2) {
    const uint2 words = inside ? reinterpret_cast<uint2&>(quad_at(plane, index)) : uint2{};
    return {static_cast<float>(words.x & 0xffff), static_cast<float>(words.x >> 16),
            static_cast<float>(words.y & 0xffff), static_cast<float>(words.y >> 16)};
  } else {
    const QuadOf<T> quad = inside ? quad_at(plane, index) : QuadOf<T>{};
    return {static_cast<float>(quad.at[0]), static_cast<float>(quad.at[1]),
            static_cast<float>(quad.at[2]), static_cast<float>(quad.at[3])};
  }
}

// Calls use(row, noise) for the lane's quad in each row. With kClears, it leaves the accumulator
// ready for another pass.
template <bool kClears = false, typename Precision, typename Use>
__device__ void take_noise(const Aggregation<Precision>& pass, const PitchedLayer& layer,
                           int channel, const Strip& strip, Use use) {
  const Accumulator<Precision>& accumulator = pass.accumulators[channel];
  constexpr tuning::KaiserWindow kKaiser{};
  const int rows = layer.y.size - strip.top;
  const int origin = strip.top * layer.pitch + strip.x;
  const float sigma = pass.noise[channel].sigma();

  QuadOf<typename Precision::Numerator> numerators[kStripRows];
#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    if (strip.owns && row < rows)
      numerators[row] = quad_at(accumulator.numerator, origin + row * layer.pitch);
  }
  float columns[kStripRows][kQuad] = {};
#pragma unroll
  for (int y = 1 - kBlock; y < kStripRows; y++) {
    const bool inside = strip.x >= 0 && strip.x < layer.x.size && strip.top + y >= 0 && y < rows;
    const QuadValues corners = load_or_zero(accumulator.weights, origin + y * layer.pitch, inside);
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      if (row < y || row >= y + kBlock) continue;
#pragma unroll
      for (int i = 0; i < kQuad; i++) {
        columns[row][i] += kKaiser.at[row - y] * corners[i];
      }
    }
  }

#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    float denominators[kQuad] = {};
#pragma unroll
    for (int x = 1 - kBlock; x < kQuad; x++) {
      float column = columns[row][(x + kBlock) % kQuad];
      if (x < 0) column = __shfl_up_sync(kAllLanes, column, ceil_div(-x, kQuad));
#pragma unroll
      for (int i = 0; i < kQuad; i++) {
        if (i >= x && i < x + kBlock) denominators[i] += kKaiser.at[i - x] * column;
      }
    }
    if (!strip.owns || row >= rows) continue;
    if constexpr (kClears) {
      quad_at(accumulator.numerator, origin + row * layer.pitch) = {};
      quad_at(accumulator.next_weights, origin + row * layer.pitch) = {};
    }
    QuadValues noise;
#pragma unroll
    for (int i = 0; i < kQuad; i++) {
      noise[i] = normalised(static_cast<float>(numerators[row].at[i]), denominators[i], sigma);
    }
    use(row, noise);
  }
}

// With kIsPlain, the samples are halves and there is no guide to renew.
template <typename Precision, bool kIsPlain>
__global__ __launch_bounds__(kStripThreads) void to_pilot_kernel(
    const __grid_constant__ Aggregation<Precision> pass, const BlockGrid grid,
    const __grid_constant__ Samples noisy, const __grid_constant__ Samples pilot, int8_t* guide) {
  const BlockIndex block = grid.index();
  const PitchedLayer& layer = pass.geometry.layers[block.layer];
  const int channel = layer.first_channel + block.z;
  const Strip strip(layer, block);
  const auto at = [&](int row) { return (strip.top + row) * layer.pitch + strip.x; };
  const float fixed_scale = kIsPlain ? 0 : pass.geometry.fixed_scale;

  await_previous_kernel();
  uint2 quads[kStripRows];
#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    if (strip.owns && strip.top + row < layer.y.size) {
      quads[row] = *reinterpret_cast<const uint2*>(noisy[channel] + at(row));
    }
  }
  take_noise<true>(pass, layer, channel, strip, [&](int row, const QuadValues& noise) {
    QuadValues values = from_samples(quads[row], fixed_scale);
#pragma unroll
    for (int i = 0; i < kQuad; i++) values[i] -= noise[i];
    *reinterpret_cast<uint2*>(pilot[channel] + at(row)) = to_samples(values, fixed_scale);
    if (kIsPlain || guide == nullptr || channel > 0) return;
    const auto sample = [&](int i) { return guide_of_value(values[i], pass.geometry.colour); };
    *reinterpret_cast<char4*>(guide + at(row)) =
        make_char4(sample(0), sample(1), sample(2), sample(3));
  });
}

// A plane's last tiles may overhang the layer. The samples that do are copied.
template <typename Precision, typename PlaneSample>
__global__ __launch_bounds__(kStripThreads) void to_planes_kernel(
    const __grid_constant__ Aggregation<Precision> pass, const BlockGrid grid,
    const __grid_constant__ Planes in, const __grid_constant__ Planes out) {
  const BlockIndex block = grid.index();
  const PitchedLayer& layer = pass.geometry.layers[block.layer];
  const int channel = layer.first_channel + block.z;
  const Strip strip(layer, block);

  await_previous_kernel();
  static_assert(kQuad == kTile && kStripRows == kTile,
                "a lane reads one tile, which the plane always has whole");
  const bool owns = strip.owns && strip.top < layer.y.size;
  denoise::Tile tile;
  if (owns) tile = load_tile<PlaneSample>(in[channel], strip.x / kTile, strip.top / kTile);
  take_noise(pass, layer, channel, strip, [&](int row, const QuadValues& noise) {
#pragma unroll
    for (int i = 0; i < kQuad; i++) tile.rows[row][i] -= noise[i];
  });
  if (owns) store_tile<PlaneSample>(out[channel], strip.x / kTile, strip.top / kTile, tile);
}

// A lane's quads of one component of the picture. They are loaded early, to hide the latency.
template <bool kIsDeep>
class StripOutput {
 public:
  __device__ StripOutput(const Image& in, const Image& out, int component, const Strip& strip)
      : depth_(in),
        out_(out.planes[component]),
        x_(strip.x),
        top_(strip.top),
        rows_(strip.owns && strip.x < out_.width ? out_.height - strip.top : 0) {
    const Column source(in.planes[component], x_);
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      if (row < rows_) before_[row] = source.load(top_ + row);
    }
  }

  __device__ void write(int row, const QuadValues& noise,
                        const convert::ViewRenderer& render) const {
    if (row >= rows_) return;
    const auto quad_of = [&](auto level) {
      typename Column::Word quad = 0;
#pragma unroll
      for (int i = 0; i < kQuad; i++) {
        quad += depth_.shifted_to(level(i, depth_.level(before_[row], i)), i);
      }
      return quad;
    };
    auto after = quad_of([&](int i, int before) { return render.result(before, noise[i]); });
    if (!render.shows_result()) {
      after = quad_of(
          [&](int i, int before) { return render.view(x_ + i, before, depth_.level(after, i)); });
    }
    Column(out_, x_).store(top_ + row, after);
  }

  __device__ void copy() const {
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      if (row < rows_) Column(out_, x_).store(top_ + row, before_[row]);
    }
  }

 private:
  using Column = QuadColumn<kIsDeep>;

  Depth<kIsDeep> depth_;
  Plane out_;
  int x_, top_, rows_;
  typename Column::Word before_[kStripRows];
};

// For grey and YUV, a thread block takes one channel.
template <typename Precision, bool kIsDeep>
__global__ __launch_bounds__(kStripThreads) void to_channel_kernel(
    const __grid_constant__ Aggregation<Precision> pass, const BlockGrid grid,
    const __grid_constant__ Image in, View view, const __grid_constant__ Image out) {
  const BlockIndex block = grid.index();
  const PitchedLayer& layer = pass.geometry.layers[block.layer];
  const int channel = layer.first_channel + block.z;
  const Strip strip(layer, block);

  await_previous_kernel();
  const StripOutput<kIsDeep> output(in, out, channel, strip);
  const convert::ViewRenderer render(in, Depth<kIsDeep>(in).sample, channel, view,
                                     pass.noise[channel].sigma());
  take_noise(pass, layer, channel, strip,
             [&](int row, const QuadValues& noise) { output.write(row, noise, render); });
  if (channel == 0 && !in.planes[Image::kAlpha].empty()) {
    StripOutput<kIsDeep>(in, out, Image::kAlpha, strip).copy();
  }
}

template <typename Precision, bool kIsDeep>
__global__ __launch_bounds__(kStripThreads) void to_rgb_kernel(
    const __grid_constant__ Aggregation<Precision> pass, const BlockGrid grid,
    const __grid_constant__ Image in, View view, const __grid_constant__ Image out) {
  const PitchedLayer& layer = pass.geometry.layers[0];
  const Strip strip(layer, grid.index());

  await_previous_kernel();
  const convert::ViewRenderer render(in, Depth<kIsDeep>(in).sample, 0, view, pass.noise[0].sigma());
  QuadValues opponents[kStripRows][kMaxChannels];
#pragma unroll
  for (int channel = 0; channel < kMaxChannels; channel++) {
    take_noise(pass, layer, channel, strip,
               [&](int row, const QuadValues& noise) { opponents[row][channel] = noise; });
  }
#pragma unroll 1
  for (int component = 0; component < kMaxChannels; component++) {
    const StripOutput<kIsDeep> output(in, out, component, strip);
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      const auto& [grey, red_blue, magenta] = opponents[row];
      QuadValues noise;
#pragma unroll
      for (int i = 0; i < kQuad; i++)
        noise[i] = convert::primary(component, grey[i], red_blue[i], magenta[i]);
      output.write(row, noise, render);
    }
  }
  if (!in.planes[Image::kAlpha].empty()) StripOutput<kIsDeep>(in, out, Image::kAlpha, strip).copy();
}

inline dim3 strip_grid(const Layer& layer, int depth) {
  return dim3(ceil_div(layer.x.size, kStripWidth), ceil_div(layer.y.size, kStripWarps * kStripRows),
              depth);
}

// Launches a thread block for each strip of each channel, or of all channels together.
template <typename Precision, typename Kernel, typename... Arguments>
void launch_strips(const Normaliser<Precision>& normaliser, Kernel kernel, bool by_channel,
                   const Arguments&... arguments) {
  const BlockGrid grid(normaliser.geometry, [&](const Layer& layer) {
    return strip_grid(layer, by_channel ? layer.channels : 1);
  });
  launch(normaliser.queue, kernel, grid.size(), dim3(kWarpSize, kStripWarps), 0,
         Aggregation<Precision>{normaliser.geometry, normaliser.noise, normaliser.accumulators},
         grid, arguments...);
}

template <typename Precision>
void Normaliser<Precision>::to_pilot(const Samples& noisy, const Samples& pilot,
                                     int8_t* guide) const {
  const bool is_plain = geometry.fixed_scale == 0 && guide == nullptr;
  launch_strips(*this,
                is_plain ? to_pilot_kernel<Precision, true> : to_pilot_kernel<Precision, false>,
                true, noisy, pilot, guide);
}

template <typename Precision>
void Normaliser<Precision>::to_planes(const Planes& in, const Planes& out) const {
  launch_strips(
      *this,
      in[0].is_fixed ? to_planes_kernel<Precision, Fixed> : to_planes_kernel<Precision, float>,
      true, in, out);
}

template <typename Precision>
void Normaliser<Precision>::to_image(const Image& in, View view, const Image& out) const {
  const bool is_deep = in.sample.bytes() > 1;
  if (in.colour == Colour::kRgb) {
    return launch_strips(*this,
                         is_deep ? to_rgb_kernel<Precision, true> : to_rgb_kernel<Precision, false>,
                         false, in, view, out);
  }
  launch_strips(*this,
                is_deep ? to_channel_kernel<Precision, true> : to_channel_kernel<Precision, false>,
                true, in, view, out);
}

}  // namespace cudafilters::denoise::bm3d::cuda
