// Ends a pass: spreads the corner weights by the taper, and divides the sums by them.
//
// A warp takes a strip of rows and a lane a quad of each, spreading downwards in registers and
// sideways by shuffles. The first two lanes only supply the corners left of the strip.
#include "kernels/bm3d/cuda/quad.cuh"

namespace cudafilters::bm3d::gpu {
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

using QuadNoise = std::array<float, kQuad>;

// Calls use(row, noise) for the lane's quad in each row, and leaves the sums ready for a new pass.
template <typename Use>
__device__ void take_noise(const LayerWork& layer, const ChannelWork& channel, const Strip& strip,
                           Use use) {
  constexpr Taper kTaper{};
  const int rows = layer.y.size - strip.top;
  const int origin = strip.top * layer.pitch + strip.x;
  const float sigma = channel.sigma();

  int4 sums[kStripRows];
#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    if (strip.owns && row < rows) {
      sums[row] = *reinterpret_cast<const int4*>(channel.sums + origin + row * layer.pitch);
    }
  }
  float columns[kStripRows][kQuad] = {};
#pragma unroll
  for (int y = 1 - kBlock; y < kStripRows; y++) {
    uint2 corners = {};
    if (strip.x >= 0 && strip.x < layer.x.size && strip.top + y >= 0 && y < rows) {
      corners = *reinterpret_cast<const uint2*>(channel.weights + origin + y * layer.pitch);
    }
    const uint32_t quad[] = {corners.x & 0xffff, corners.x >> 16, corners.y & 0xffff,
                             corners.y >> 16};
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      if (row < y || row >= y + kBlock) continue;
#pragma unroll
      for (int i = 0; i < kQuad; i++) {
        columns[row][i] += kTaper.at[row - y] * static_cast<float>(quad[i]);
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
    *reinterpret_cast<int4*>(channel.sums + origin + row * layer.pitch) = {};
    *reinterpret_cast<uint2*>(channel.next_weights + origin + row * layer.pitch) = {};
    use(row, QuadNoise{removed_noise(sums[row].x, weights[0], sigma),
                       removed_noise(sums[row].y, weights[1], sigma),
                       removed_noise(sums[row].z, weights[2], sigma),
                       removed_noise(sums[row].w, weights[3], sigma)});
  }
}

__global__ __launch_bounds__(kThreads) void finish_basic_kernel(const __grid_constant__ Work work,
                                                                const BlockGrid grid) {
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const ChannelWork& channel = work.channels[layer.first_channel + place.z];
  const Strip strip(layer, place);
  const auto at = [&](int row) { return (strip.top + row) * layer.pitch + strip.x; };

  await_previous_kernel();
  uint2 noisy[kStripRows];
#pragma unroll
  for (int row = 0; row < kStripRows; row++) {
    if (strip.owns && strip.top + row < layer.y.size) {
      noisy[row] = *reinterpret_cast<const uint2*>(channel.noisy + at(row));
    }
  }
  take_noise(layer, channel, strip, [&](int row, const QuadNoise& noise) {
    *reinterpret_cast<uint2*>(channel.basic + at(row)) = {
        to_bits(from_bits(noisy[row].x) - __floats2half2_rn(noise[0], noise[1])),
        to_bits(from_bits(noisy[row].y) - __floats2half2_rn(noise[2], noise[3]))};
  });
}

// A lane's quads of one component of the picture. They are loaded early, to be there in time.
class StripOutput {
 public:
  __device__ StripOutput(const Image& in, const Image& out, int component, const Strip& strip)
      : out_(out.planes[component]),
        x_(strip.x),
        top_(strip.top),
        rows_(strip.owns && strip.x < out_.width ? out_.height - strip.top : 0) {
    const QuadColumn source(in.planes[component], x_);
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      if (row < rows_) before_[row] = source.load(top_ + row);
    }
  }

  __device__ void write(int row, const QuadNoise& noise, const Presenter& present) const {
    if (row >= rows_) return;
    uint32_t after = 0;
#pragma unroll
    for (int i = 0; i < kQuad; i++) {
      after |= present(x_ + i, level(before_[row], i), noise[i]) << 8 * i;
    }
    QuadColumn(out_, x_).store(top_ + row, after);
  }

  __device__ void copy() const {
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      if (row < rows_) QuadColumn(out_, x_).store(top_ + row, before_[row]);
    }
  }

 private:
  Plane out_;
  int x_, top_, rows_;
  uint32_t before_[kStripRows];
};

// For grey and YUV, a thread block takes one channel.
__global__ __launch_bounds__(kThreads) void finish_channel_kernel(const __grid_constant__ Work work,
                                                                  const BlockGrid grid,
                                                                  const __grid_constant__ Image in,
                                                                  const __grid_constant__ Image out,
                                                                  View view) {
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const int channel = layer.first_channel + place.z;
  const Strip strip(layer, place);
  const Presenter present(in, channel, view);

  await_previous_kernel();
  const StripOutput output(in, out, channel, strip);
  take_noise(layer, work.channels[channel], strip,
             [&](int row, const QuadNoise& noise) { output.write(row, noise, present); });
  if (channel == 0 && !in.planes[Image::kAlpha].empty()) {
    StripOutput(in, out, Image::kAlpha, strip).copy();
  }
}

__global__ __launch_bounds__(kThreads) void finish_rgb_kernel(const __grid_constant__ Work work,
                                                              const BlockGrid grid,
                                                              const __grid_constant__ Image in,
                                                              const __grid_constant__ Image out,
                                                              View view) {
  const LayerWork& layer = work.layers[0];
  const Strip strip(layer, grid.place());
  const Presenter present(in, 0, view);

  await_previous_kernel();
  QuadNoise opponents[kStripRows][kMaxChannels];
#pragma unroll
  for (int channel = 0; channel < kMaxChannels; channel++) {
    take_noise(layer, work.channels[channel], strip,
               [&](int row, const QuadNoise& noise) { opponents[row][channel] = noise; });
  }
#pragma unroll 1
  for (int component = 0; component < kMaxChannels; component++) {
    const StripOutput output(in, out, component, strip);
#pragma unroll
    for (int row = 0; row < kStripRows; row++) {
      const auto& [grey, red_blue, magenta] = opponents[row];
      QuadNoise noise;
#pragma unroll
      for (int i = 0; i < kQuad; i++)
        noise[i] = primary(component, grey[i], red_blue[i], magenta[i]);
      output.write(row, noise, present);
    }
  }
  if (!in.planes[Image::kAlpha].empty()) StripOutput(in, out, Image::kAlpha, strip).copy();
}

dim3 strip_grid(const Layer& layer, int depth) {
  return dim3(ceil_div(layer.x.size, kStripWidth), ceil_div(layer.y.size, kWarps * kStripRows),
              depth);
}

}  // namespace

void finish_basic(const Queue& queue, const Work& work) {
  const BlockGrid grid(work, [](const Layer& layer) { return strip_grid(layer, layer.channels); });
  launch(queue, finish_basic_kernel, grid.size(), dim3(kWarpSize, kWarps), 0, work, grid);
}

void finish_image(const Queue& queue, const Work& work, const Image& in, const Image& out,
                  View view) {
  const bool rgb = in.colour == Colour::kRgb;
  const BlockGrid grid(
      work, [&](const Layer& layer) { return strip_grid(layer, rgb ? 1 : layer.channels); });
  launch(queue, rgb ? finish_rgb_kernel : finish_channel_kernel, grid.size(),
         dim3(kWarpSize, kWarps), 0, work, grid, in, out, view);
}

}  // namespace cudafilters::bm3d::gpu
