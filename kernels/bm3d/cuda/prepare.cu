// Turns any pixel format into the planes that the other stages read. A warp takes a few rows, and
// a lane a quad of pixels in each, so that every store is a vector.
#include "kernels/bm3d/cuda/quad.cuh"

namespace cudafilters::bm3d::gpu {
namespace {

using namespace cuda;

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kWarpRows = 4;

using Rows = std::array<uint32_t, kWarpRows>;

// Rows `first`, `first` + `step`, ... of the quad at `x`.
__device__ Rows load_rows(const Plane& plane, int x, int first, int step = 1) {
  const QuadColumn column(plane, x);
  Rows rows;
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
  __device__ void samples(half* plane, Function sample) const {
#pragma unroll
    for (int row = 0; row < kWarpRows; row++) {
      const uint2 quad = {to_bits(__floats2half2_rn(sample(row, 0), sample(row, 1))),
                          to_bits(__floats2half2_rn(sample(row, 2), sample(row, 3)))};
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

__device__ void prepare_rgb(const Work& work, const Image& in, int x, int top) {
  const Writer write(work.layers[0], x, top);
  const Rows r = load_rows(in.planes[0], x, top);
  const Rows g = load_rows(in.planes[1], x, top);
  const Rows b = load_rows(in.planes[2], x, top);
#pragma unroll
  for (int channel = 0; channel < kMaxChannels; channel++) {
    write.samples(work.channels[channel].noisy, [&](int row, int i) {
      return opponent(channel, level(r[row], i), level(g[row], i), level(b[row], i));
    });
  }
  write.guide(work.layers[0].guide, [&](int row, int i) {
    return guide_sample(level(r[row], i) + level(g[row], i) + level(b[row], i), 3);
  });
}

// Chroma is always halved across, and may be halved down.
__device__ void prepare_chroma_guide(const LayerWork& layer, const Image& in, int x, int top) {
  const int down = in.chroma_shift_y;
  Rows luma[2][2];
#pragma unroll
  for (int side = 0; side < 2; side++) {
    luma[side][0] = load_rows(in.planes[0], 2 * x + side * kQuad, top << down, 1 << down);
    luma[side][1] = load_rows(in.planes[0], 2 * x + side * kQuad, (top << down) + down, 1 << down);
  }
  Writer(layer, x, top).guide(layer.guide, [&](int row, int i) {
    const uint32_t pair = 0x0101U << i % 2 * 16;
    return guide_sample(__dp4a(luma[i / 2][0][row], pair, __dp4a(luma[i / 2][1][row], pair, 0U)),
                        4);
  });
}

// One step along z for each channel, and one more for a guide that has to be scaled down.
__global__ __launch_bounds__(kThreads) void prepare_kernel(const __grid_constant__ Work work,
                                                           const BlockGrid grid,
                                                           const __grid_constant__ Image in) {
  const Place place = grid.place();
  const LayerWork& layer = work.layers[place.layer];
  const int channel = layer.first_channel + place.z;
  const int x = (place.x * kWarpSize + lane_index()) * kQuad;
  const int top = (place.y * kWarps + warp_index()) * kWarpRows;

  await_previous_kernel();
  if (x >= layer.x.size || top >= layer.y.size) return;
  if (in.colour == Colour::kRgb) return prepare_rgb(work, in, x, top);
  if (place.z == layer.channels) return prepare_chroma_guide(layer, in, x, top);
  const Writer write(layer, x, top);
  const Rows levels = load_rows(in.planes[channel], x, top);
  write.samples(work.channels[channel].noisy,
                [&](int row, int i) { return centred(level(levels[row], i)); });
  if (channel == 0) {
    write.guide(layer.guide,
                [&](int row, int i) { return guide_sample(level(levels[row], i), 1); });
  }
}

}  // namespace

void prepare(const Queue& queue, const Work& work, const Image& in) {
  const BlockGrid grid(work, [&](const Layer& layer) {
    const int depth = in.colour == Colour::kRgb ? 1 : layer.channels + (layer.first_channel > 0);
    return dim3(ceil_div(layer.x.size, kWarpSize * kQuad),
                ceil_div(layer.y.size, kWarps * kWarpRows), depth);
  });
  launch(queue, prepare_kernel, grid.size(), dim3(kWarpSize, kWarps), 0, work, grid, in);
}

}  // namespace cudafilters::bm3d::gpu
