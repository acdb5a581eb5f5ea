// Ends a pass: spreads the corner weights by the taper, and divides the sums by them.
//
// A warp takes a strip of rows and a lane a quad of each, spreading downwards in registers and
// sideways by shuffles. The first two lanes only supply the corners left of the strip.
#include "kernels/denoise/bm3d/cuda/quad.cuh"

namespace cudafilters::denoise::gpu {
namespace {

using namespace cuda;

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kStripRows = 4;
constexpr int kHaloLanes = kBlock / kQuad;
constexpr int kStripWidth = (kWarpSize - kHaloLanes) * kQuad;

struct Strip {
  int top;
  int x;      // of this lane's quad
  bool owns;  // whether the quad is this lane's to finish

  __device__ Strip(const Layer& layer, const Place& place)
      : top((place.y * kWarps + warp_index()) * kStripRows),
        x(place.x * kStripWidth + (lane_index() - kHaloLanes) * kQuad),
        owns(lane_index() >= kHaloLanes && x < layer.x.size) {}
};

template <typename T>
struct alignas(min<size_t>(kQuad * sizeof(T), 16)) QuadOf {
  T at[kQuad];
};

template <typename T>
__device__ QuadOf<T>& quad_at(void* plane, int index) {
  return *reinterpret_cast<QuadOf<T>*>(static_cast<T*>(plane) + index);
}

// As whole words, which the compiler would otherwise take apart and put together again.
template <typename T>
__device__ QuadValues load_or_zero(void* plane, int index, bool inside) {
  if constexpr (sizeof(T) == 2) {
    const uint2 words = inside ? reinterpret_cast<uint2&>(quad_at<T>(plane, index)) : uint2{};
    return {static_cast<float>(words.x & 0xffff), static_cast<float>(words.x >> 16),
            static_cast<float>(words.y & 0xffff), static_cast<float>(words.y >> 16)};
  } else {
    const QuadOf<T> quad = inside ? quad_at<T>(plane, index) : QuadOf<T>{};
    return {static_cast<float>(quad.at[0]), static_cast<float>(quad.at[1]),
            static_cast<float>(quad.at[2]), static_cast<float>(quad.at[3])};
  }
}

// Calls use(row, noise) for the lane's quad in each row, and leaves the sums ready for a new pass.
template <typename Sums, typename Use>
__device__ void take_noise(const LayerWork& layer, const ChannelWork& channel, const Strip& strip,
                           Use use) {
  using Noise = typename Sums::Noise;
  using Weight = typename Sums::CornerWeight;
  constexpr Taper kTaper{};
  const int rows = layer.y.size - strip.top;
  const int origin = strip.top * layer.pitch + strip.x;
  const float sigma = channel.sigma();

  QuadOf<Noise> sums[kStripRows];
#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    if (strip.owns && row < rows)
      sums[row] = quad_at<Noise>(channel.sums, origin + row * layer.pitch);
  }
  float columns[kStripRows][kQuad] = {};
#pragma unroll
  for (int y = 1 - kBlock; y < kStripRows; y++) {
    const bool inside = strip.x >= 0 && strip.x < layer.x.size && strip.top + y >= 0 && y < rows;
    const QuadValues corners =
        load_or_zero<Weight>(channel.weights, origin + y * layer.pitch, inside);
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      if (row < y || row >= y + kBlock) continue;
#pragma unroll
      for (int i = 0; i < kQuad; i++) {
        columns[row][i] += kTaper.at[row - y] * corners[i];
      }
    }
  }

#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    float weights[kQuad] = {};
#pragma unroll
    for (int x = 1 - kBlock; x < kQuad; x++) {
      float column = columns[row][(x + kBlock) % kQuad];
      if (x < 0) column = __shfl_up_sync(kAllLanes, column, ceil_div(-x, kQuad));
#pragma unroll
      for (int i = 0; i < kQuad; i++) {
        if (i >= x && i < x + kBlock) weights[i] += kTaper.at[i - x] * column;
      }
    }
    if (!strip.owns || row >= rows) continue;
    quad_at<Noise>(channel.sums, origin + row * layer.pitch) = {};
    quad_at<Weight>(channel.next_weights, origin + row * layer.pitch) = {};
    QuadValues noise;
#pragma unroll
    for (int i = 0; i < kQuad; i++) {
      noise[i] = removed_noise(static_cast<float>(sums[row].at[i]), weights[i], sigma);
    }
    use(row, noise);
  }
}

// The plain one is for halves and leaves the guide alone.
template <typename Sums, bool kIsPlain>
__global__ __launch_bounds__(kThreads) void finish_basic_kernel(const __grid_constant__ Work work,
                                                                const BlockGrid grid,
                                                                bool renews_guide) {
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const ChannelWork& channel = work.channels[layer.first_channel + place.z];
  const Strip strip(layer, place);
  const auto at = [&](int row) { return (strip.top + row) * layer.pitch + strip.x; };
  const float fixed_scale = kIsPlain ? 0 : work.fixed_scale;

  await_previous_kernel();
  uint2 noisy[kStripRows];
#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    if (strip.owns && strip.top + row < layer.y.size) {
      noisy[row] = *reinterpret_cast<const uint2*>(channel.noisy + at(row));
    }
  }
  take_noise<Sums>(layer, channel, strip, [&](int row, const QuadValues& noise) {
    QuadValues basic = from_samples(noisy[row], fixed_scale);
#pragma unroll
    for (int i = 0; i < kQuad; i++) basic[i] -= noise[i];
    *reinterpret_cast<uint2*>(channel.basic + at(row)) = to_samples(basic, fixed_scale);
    if (kIsPlain || !renews_guide || layer.first_channel + place.z > 0) return;
    const auto guide = [&](int i) { return guide_of_estimate(basic[i], work.colour); };
    *reinterpret_cast<char4*>(layer.guide + at(row)) =
        make_char4(guide(0), guide(1), guide(2), guide(3));
  });
}

// A channel's last quads may overhang the layer. What does is left as it came.
template <typename Sums>
__global__ __launch_bounds__(kThreads) void finish_floats_kernel(
    const __grid_constant__ Work work, const BlockGrid grid,
    const __grid_constant__ FloatChannels channels) {
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const int channel = layer.first_channel + place.z;
  const Strip strip(layer, place);
  const auto quad = [&](const Table<float>& plane, int row) -> QuadOf<float>& {
    return quad_at<float>(&plane.at(strip.x, strip.top + row), 0);
  };

  await_previous_kernel();
  static_assert(kQuad == kLevelStep && kStripRows == kLevelStep, "a lane's pixels are all there");
  const bool owns = strip.owns && strip.top < layer.y.size;
  QuadOf<float> rows[kStripRows];
#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    if (owns) rows[row] = quad(channels[channel].noisy, row);
  }
  take_noise<Sums>(layer, work.channels[channel], strip, [&](int row, const QuadValues& noise) {
#pragma unroll
    for (int i = 0; i < kQuad; i++) rows[row].at[i] -= noise[i];
  });
#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    if (owns) quad(channels[channel].estimate, row) = rows[row];
  }
}

// A lane's quads of one component of the picture. They are loaded early, to be there in time.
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

  __device__ void write(int row, const QuadValues& noise, const Presenter& present) const {
    if (row >= rows_) return;
    const auto quad_of = [&](auto level) {
      typename Column::Word quad = 0;
#pragma unroll
      for (int i = 0; i < kQuad; i++) {
        quad += depth_.placed(level(i, depth_.level(before_[row], i)), i);
      }
      return quad;
    };
    auto after = quad_of([&](int i, int before) { return present.result(before, noise[i]); });
    if (!present.shows_result()) {
      after = quad_of(
          [&](int i, int before) { return present.view(x_ + i, before, depth_.level(after, i)); });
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
template <typename Sums, bool kIsDeep>
__global__ __launch_bounds__(kThreads) void finish_channel_kernel(const __grid_constant__ Work work,
                                                                  const BlockGrid grid,
                                                                  const __grid_constant__ Image in,
                                                                  const __grid_constant__ Image out,
                                                                  View view) {
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const int channel = layer.first_channel + place.z;
  const Strip strip(layer, place);

  await_previous_kernel();
  const StripOutput<kIsDeep> output(in, out, channel, strip);
  const Presenter present(in, Depth<kIsDeep>(in).sample, channel, view,
                          work.channels[channel].sigma());
  take_noise<Sums>(layer, work.channels[channel], strip,
                   [&](int row, const QuadValues& noise) { output.write(row, noise, present); });
  if (channel == 0 && !in.planes[Image::kAlpha].empty()) {
    StripOutput<kIsDeep>(in, out, Image::kAlpha, strip).copy();
  }
}

template <typename Sums>
__global__ __launch_bounds__(kThreads) void finish_rgb_kernel(const __grid_constant__ Work work,
                                                              const BlockGrid grid,
                                                              const __grid_constant__ Image in,
                                                              const __grid_constant__ Image out,
                                                              View view) {
  const LayerWork& layer = work.layers[0];
  const Strip strip(layer, grid.place());

  await_previous_kernel();
  const Presenter present(in, {}, 0, view, work.channels[0].sigma());
  QuadValues opponents[kStripRows][kMaxChannels];
#pragma unroll
  for (int channel = 0; channel < kMaxChannels; channel++) {
    take_noise<Sums>(layer, work.channels[channel], strip,
                     [&](int row, const QuadValues& noise) { opponents[row][channel] = noise; });
  }
#pragma unroll 1
  for (int component = 0; component < kMaxChannels; component++) {
    const StripOutput<false> output(in, out, component, strip);
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      const auto& [grey, red_blue, magenta] = opponents[row];
      QuadValues noise;
#pragma unroll
      for (int i = 0; i < kQuad; i++)
        noise[i] = primary(component, grey[i], red_blue[i], magenta[i]);
      output.write(row, noise, present);
    }
  }
  if (!in.planes[Image::kAlpha].empty()) StripOutput<false>(in, out, Image::kAlpha, strip).copy();
}

template <typename Sums>
auto image_kernel_for(const Image& in) {
  if (in.colour == Colour::kRgb) return &finish_rgb_kernel<Sums>;
  return in.sample.bytes() > 1 ? &finish_channel_kernel<Sums, true>
                               : &finish_channel_kernel<Sums, false>;
}

dim3 strip_grid(const Layer& layer, int depth) {
  return dim3(ceil_div(layer.x.size, kStripWidth), ceil_div(layer.y.size, kWarps * kStripRows),
              depth);
}

}  // namespace

void finish_basic(const Queue& queue, const Work& work, bool renews_guide) {
  const BlockGrid grid(work, [](const Layer& layer) { return strip_grid(layer, layer.channels); });
  const auto kernel = work.is_far ? finish_basic_kernel<WideSums, false>
                      : work.fixed_scale > 0 || renews_guide
                          ? finish_basic_kernel<NarrowSums, false>
                          : finish_basic_kernel<NarrowSums, true>;
  launch(queue, kernel, grid.size(), dim3(kWarpSize, kWarps), 0, work, grid, renews_guide);
}

void finish_floats(const Queue& queue, const Work& work, const FloatChannels& channels) {
  const BlockGrid grid(work, [](const Layer& layer) { return strip_grid(layer, layer.channels); });
  launch(queue, work.is_far ? finish_floats_kernel<WideSums> : finish_floats_kernel<NarrowSums>,
         grid.size(), dim3(kWarpSize, kWarps), 0, work, grid, channels);
}

void finish_image(const Queue& queue, const Work& work, const Image& in, const Image& out,
                  View view) {
  const bool rgb = in.colour == Colour::kRgb;
  const BlockGrid grid(
      work, [&](const Layer& layer) { return strip_grid(layer, rgb ? 1 : layer.channels); });
  launch(queue, work.is_far ? image_kernel_for<WideSums>(in) : image_kernel_for<NarrowSums>(in),
         grid.size(), dim3(kWarpSize, kWarps), 0, work, grid, in, out, view);
}

}  // namespace cudafilters::denoise::gpu
