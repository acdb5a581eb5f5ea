// Turns any pixel format into the planes that the other stages read. A warp takes a few rows, and
// a lane a quad of pixels in each, so that every store is a vector.
#include "kernels/denoise/bm3d/cuda/quad.cuh"

namespace cudafilters::denoise::gpu {
namespace {

using namespace cuda;

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kWarpRows = 4;

template <bool kIsDeep>
using Rows = std::array<typename Depth<kIsDeep>::Word, kWarpRows>;

// Rows `first`, `first` + `step`, ... of the quad at `x`.
template <bool kIsDeep>
__device__ Rows<kIsDeep> load_rows(const Plane& plane, int x, int first, int step = 1) {
  const QuadColumn<kIsDeep> column(plane, x);
  Rows<kIsDeep> rows;
#pragma unroll
  for (int i = 0; i < kWarpRows; i++)
    rows[i] = column.load(mirrored(first + i * step, plane.height));
  return rows;
}

// Stores the values of function(row, pixel) as a lane's quads.
class Writer {
 public:
  __device__ Writer(const LayerWork& layer, int x, int top)
      : pitch_(layer.pitch), origin_(top * layer.pitch + x), rows_(layer.y.size - top) {}

  template <typename Function>
  __device__ void samples(Sample* plane, float fixed_scale, Function sample) const {
#pragma unroll
    for (int row = 0; row < kWarpRows; row++) {
      const uint2 quad =
          to_samples({sample(row, 0), sample(row, 1), sample(row, 2), sample(row, 3)}, fixed_scale);
      if (row < rows_) *reinterpret_cast<uint2*>(plane + origin_ + row * pitch_) = quad;
    }
  }

  template <typename Function>
  __device__ void guide(int8_t* plane, Function sample) const {
#pragma unroll
    for (int row = 0; row < kWarpRows; row++) {
      const char4 quad = make_char4(sample(row, 0), sample(row, 1), sample(row, 2), sample(row, 3));
      if (row < rows_) *reinterpret_cast<char4*>(plane + origin_ + row * pitch_) = quad;
    }
  }

 private:
  int pitch_, origin_, rows_;
};

__device__ int quad_x(const Place& place) { return (place.x * kWarpSize + lane_index()) * kQuad; }
__device__ int first_row(const Place& place) {
  return (place.y * kWarps + warp_index()) * kWarpRows;
}

// RGB is always 8-bit.
__global__ __launch_bounds__(kThreads) void prepare_rgb_kernel(const __grid_constant__ Work work,
                                                               const BlockGrid grid,
                                                               const __grid_constant__ Image in) {
  const int x = quad_x(grid.place());
  const int top = first_row(grid.place());
  await_previous_kernel();
  if (x >= work.layers[0].x.size || top >= work.layers[0].y.size) return;
  const Depth<false> depth(in);
  const Levels levels(depth.sample, work.channels[0].sigma());
  const Writer write(work.layers[0], x, top);
  const Rows<false> r = load_rows<false>(in.planes[0], x, top);
  const Rows<false> g = load_rows<false>(in.planes[1], x, top);
  const Rows<false> b = load_rows<false>(in.planes[2], x, top);
#pragma unroll
  for (int channel = 0; channel < kMaxChannels; channel++) {
    write.samples(work.channels[channel].noisy, work.fixed_scale, [&](int row, int i) {
      const auto centred = [&](uint32_t quad) { return levels.centred(depth.level(quad, i)); };
      return opponent(channel, centred(r[row]), centred(g[row]), centred(b[row]));
    });
  }
  write.guide(work.layers[0].guide, [&](int row, int i) {
    const int sum = depth.level(r[row], i) + depth.level(g[row], i) + depth.level(b[row], i);
    return guide_sample(sum, 3, depth.sample);
  });
}

// Chroma is always halved across, and may be halved down.
template <bool kIsDeep>
__device__ void prepare_chroma_guide(const LayerWork& layer, const Image& in, int x, int top) {
  const Depth<kIsDeep> depth(in);
  const int down = in.chroma_shift_y;
  Rows<kIsDeep> luma[2][2];
#pragma unroll
  for (int side = 0; side < 2; side++) {
#pragma unroll
    for (int lower = 0; lower < 2; lower++) {
      luma[side][lower] = load_rows<kIsDeep>(in.planes[0], 2 * x + side * kQuad,
                                             (top << down) + lower * down, 1 << down);
    }
  }
  Writer(layer, x, top).guide(layer.guide, [&](int row, int i) {
    const auto add_pair = [&](auto quad, unsigned sum) -> unsigned {
      if constexpr (!kIsDeep) return __dp4a(quad, 0x0101U << i % 2 * 16, sum);
      return sum + depth.level(quad, i % 2 * 2) + depth.level(quad, i % 2 * 2 + 1);
    };
    return guide_sample(add_pair(luma[i / 2][0][row], add_pair(luma[i / 2][1][row], 0)), 4,
                        depth.sample);
  });
}

// One step along z for each channel, and one more for a guide that has to be scaled down.
template <bool kIsDeep>
__global__ __launch_bounds__(kThreads) void prepare_kernel(const __grid_constant__ Work work,
                                                           const BlockGrid grid,
                                                           const __grid_constant__ Image in) {
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const int channel = layer.first_channel + place.z;
  const int x = quad_x(place);
  const int top = first_row(place);

  await_previous_kernel();
  if (x >= layer.x.size || top >= layer.y.size) return;
  if (place.z == layer.channels) return prepare_chroma_guide<kIsDeep>(layer, in, x, top);
  const Depth<kIsDeep> depth(in);
  const Levels levels(depth.sample, work.channels[channel].sigma());
  const Writer write(layer, x, top);
  const Rows<kIsDeep> rows = load_rows<kIsDeep>(in.planes[channel], x, top);
  write.samples(work.channels[channel].noisy, work.fixed_scale,
                [&](int row, int i) { return levels.centred(depth.level(rows[row], i)); });
  if (channel == 0) {
    write.guide(layer.guide, [&](int row, int i) {
      return guide_sample(depth.level(rows[row], i), 1, depth.sample);
    });
  }
}

// One step along z for each channel.
__global__ __launch_bounds__(kThreads) void prepare_floats_kernel(
    const __grid_constant__ Work work, const BlockGrid grid,
    const __grid_constant__ FloatChannels channels, int chroma_shift_y) {
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const int channel = layer.first_channel + place.z;
  const int x = quad_x(place);
  const int top = first_row(place);

  await_previous_kernel();
  if (x >= layer.x.size || top >= layer.y.size) return;
  static_assert(kQuad == kLevelStep && kWarpRows == kLevelStep, "a lane's pixels are all there");
  QuadValues rows[kWarpRows];
#pragma unroll
  for (int row = 0; row < kWarpRows; row++) {
    const float4 quad = reinterpret_cast<const float4&>(channels[channel].noisy.at(x, top + row));
    rows[row] = {quad.x, quad.y, quad.z, quad.w};
  }
  const Writer write(layer, x, top);
  write.samples(work.channels[channel].noisy, work.fixed_scale,
                [&](int row, int i) { return rows[row][i]; });
  if (place.z > 0) return;
  write.guide(layer.guide, [&](int row, int i) {
    return channel == 0 ? guide_of_estimate(rows[row][i], work.colour)
                        : chroma_guide(channels[0].noisy, chroma_shift_y, x + i, top + row);
  });
}

dim3 quad_grid(const Layer& layer, int depth) {
  return dim3(ceil_div(layer.x.size, kWarpSize * kQuad), ceil_div(layer.y.size, kWarps * kWarpRows),
              depth);
}

}  // namespace

void prepare_floats(const Queue& queue, const Work& work, const FloatChannels& channels,
                    int chroma_shift_y) {
  const BlockGrid grid(work, [](const Layer& layer) { return quad_grid(layer, layer.channels); });
  launch(queue, prepare_floats_kernel, grid.size(), dim3(kWarpSize, kWarps), 0, work, grid,
         channels, chroma_shift_y);
}

void prepare(const Queue& queue, const Work& work, const Image& in) {
  const BlockGrid grid(work, [&](const Layer& layer) {
    const int depth = in.colour == Colour::kRgb ? 1 : layer.channels + (layer.first_channel > 0);
    return quad_grid(layer, depth);
  });
  const auto kernel = in.colour == Colour::kRgb ? prepare_rgb_kernel
                      : in.sample.bytes() > 1   ? prepare_kernel<true>
                                                : prepare_kernel<false>;
  launch(queue, kernel, grid.size(), dim3(kWarpSize, kWarps), 0, work, grid, in);
}

}  // namespace cudafilters::denoise::gpu
