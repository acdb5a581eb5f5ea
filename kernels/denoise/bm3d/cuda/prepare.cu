// Makes the noisy planes and the guides, from an image of any format or from planes. A warp takes a
// few rows, and a lane a quad of pixels in each, so that every store is a vector.
#include "kernels/denoise/bm3d/cuda/quad.cuh"
#include "kernels/denoise/bm3d/guide.h"
#include "kernels/denoise/tile.h"

namespace cudafilters::denoise::bm3d::cuda {
namespace {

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
    rows[i] = column.load(convert::mirrored(first + i * step, plane.height));
  return rows;
}

// Stores the values of function(row, pixel) as a lane's quads.
class Writer {
 public:
  __device__ Writer(const PitchedLayer& layer, int x, int top)
      : pitch_(layer.pitch), origin_(top * layer.pitch + x), rows_(layer.y.size - top) {}

  template <typename Function>
  __device__ void channel(const Prepared& out, int index, float fixed_scale,
                          Function sample) const {
    clear(out.numerators[index]);
    clear(out.weights[index]);
    Sample* plane = out.noisy[index];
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
  __device__ void clear(Prepared::Cleared sums) const {
#pragma unroll
    for (int row = 0; row < kWarpRows; row++) {
      if (row >= rows_) break;
      const int quad = (origin_ + row * pitch_) / kQuad;
      if (sums.element_bytes == 2) {
        static_cast<uint2*>(sums.plane)[quad] = {};
      } else if (sums.element_bytes == 4) {
        static_cast<uint4*>(sums.plane)[quad] = {};
      } else {
        static_cast<uint4*>(sums.plane)[2 * quad] =
            static_cast<uint4*>(sums.plane)[2 * quad + 1] = {};
      }
    }
  }

  int pitch_, origin_, rows_;
};

__device__ int quad_x(const BlockIndex& block) {
  return (block.x * kWarpSize + lane_index()) * kQuad;
}
__device__ int first_row(const BlockIndex& block) {
  return (block.y * kWarps + warp_index()) * kWarpRows;
}

template <bool kIsDeep>
__global__ __launch_bounds__(kThreads) void prepare_rgb_kernel(
    const __grid_constant__ Geometry geometry, const BlockGrid grid,
    const __grid_constant__ Image in, const __grid_constant__ Noise noise,
    const __grid_constant__ Prepared out) {
  const int x = quad_x(grid.index());
  const int top = first_row(grid.index());
  await_previous_kernel();
  if (x >= geometry.layers[0].x.size || top >= geometry.layers[0].y.size) return;
  const Depth<kIsDeep> depth(in);
  const convert::Centring centring(depth.sample, noise[0].sigma());
  const Writer write(geometry.layers[0], x, top);
  const Rows<kIsDeep> r = load_rows<kIsDeep>(in.planes[0], x, top);
  const Rows<kIsDeep> g = load_rows<kIsDeep>(in.planes[1], x, top);
  const Rows<kIsDeep> b = load_rows<kIsDeep>(in.planes[2], x, top);
#pragma unroll
  for (int channel = 0; channel < kMaxChannels; channel++) {
    write.channel(out, channel, geometry.fixed_scale, [&](int row, int i) {
      const auto centred = [&](auto quad) { return centring.centred(depth.level(quad, i)); };
      return convert::opponent(channel, centred(r[row]), centred(g[row]), centred(b[row]));
    });
  }
  write.guide(out.guides[0], [&](int row, int i) {
    const int sum = depth.level(r[row], i) + depth.level(g[row], i) + depth.level(b[row], i);
    return guide_of_samples(sum, 3, depth.sample);
  });
}

// In 4:1:1, each chroma sample lies over one quad of luma.
template <bool kIsDeep>
__device__ void prepare_quartered_guide(const PitchedLayer& layer, const Image& in, int x, int top,
                                        int8_t* guide) {
  const Depth<kIsDeep> depth(in);
  Rows<kIsDeep> luma[kQuad];
#pragma unroll
  for (int i = 0; i < kQuad; i++) luma[i] = load_rows<kIsDeep>(in.planes[0], (x + i) * kQuad, top);
  Writer(layer, x, top).guide(guide, [&](int row, int i) {
    unsigned sum = 0;
#pragma unroll
    for (int k = 0; k < kQuad; k++) sum += depth.level(luma[i][row], k);
    return guide_of_samples(sum, kQuad, depth.sample);
  });
}

// Any other subsampled chroma is halved across, and may be halved down.
template <bool kIsDeep>
__device__ void prepare_chroma_guide(const PitchedLayer& layer, const Image& in, int x, int top,
                                     int8_t* guide) {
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
  Writer(layer, x, top).guide(guide, [&](int row, int i) {
    const auto add_pair = [&](auto quad, unsigned sum) -> unsigned {
      if constexpr (!kIsDeep) return __dp4a(quad, 0x0101U << i % 2 * 16, sum);
      return sum + depth.level(quad, i % 2 * 2) + depth.level(quad, i % 2 * 2 + 1);
    };
    return guide_of_samples(add_pair(luma[i / 2][0][row], add_pair(luma[i / 2][1][row], 0)), 4,
                            depth.sample);
  });
}

// z is the channel within the layer. Subsampled chroma has one more z, for its guide.
template <bool kIsDeep>
__global__ __launch_bounds__(kThreads) void prepare_kernel(
    const __grid_constant__ Geometry geometry, const BlockGrid grid,
    const __grid_constant__ Image in, const __grid_constant__ Noise noise,
    const __grid_constant__ Prepared out) {
  const BlockIndex block = grid.index();
  const PitchedLayer& layer = geometry.layers[block.layer];
  const int channel = layer.first_channel + block.z;
  const int x = quad_x(block);
  const int top = first_row(block);

  await_previous_kernel();
  if (x >= layer.x.size || top >= layer.y.size) return;
  if (block.z == layer.channels && in.chroma_shift_x == 2)
    return prepare_quartered_guide<kIsDeep>(layer, in, x, top, out.guides[block.layer]);
  if (block.z == layer.channels)
    return prepare_chroma_guide<kIsDeep>(layer, in, x, top, out.guides[block.layer]);
  const Depth<kIsDeep> depth(in);
  const convert::Centring centring(depth.sample, noise[channel].sigma());
  const Writer write(layer, x, top);
  const Rows<kIsDeep> rows = load_rows<kIsDeep>(in.planes[channel], x, top);
  write.channel(out, channel, geometry.fixed_scale,
                [&](int row, int i) { return centring.centred(depth.level(rows[row], i)); });
  if (channel == 0) {
    write.guide(out.guides[block.layer], [&](int row, int i) {
      return guide_of_samples(depth.level(rows[row], i), 1, depth.sample);
    });
  }
}

// z is the channel within the layer.
template <typename PlaneSample>
__global__ __launch_bounds__(kThreads) void prepare_planes_kernel(
    const __grid_constant__ Geometry geometry, const BlockGrid grid,
    const __grid_constant__ Planes in, Subsampling chroma_shift,
    const __grid_constant__ Prepared out) {
  const BlockIndex block = grid.index();
  const PitchedLayer& layer = geometry.layers[block.layer];
  const int channel = layer.first_channel + block.z;
  const int x = quad_x(block);
  const int top = first_row(block);

  await_previous_kernel();
  if (x >= layer.x.size || top >= layer.y.size) return;
  static_assert(kQuad == kTile && kWarpRows == kTile,
                "a lane reads one tile, which the plane always has whole");
  const denoise::Tile tile = load_tile<PlaneSample>(in[channel], x / kTile, top / kTile);
  const Writer write(layer, x, top);
  write.channel(out, channel, geometry.fixed_scale,
                [&](int row, int i) { return tile.rows[row][i]; });
  if (block.z > 0) return;
  // In 4:2:0, chroma's guide comes from whole tiles of luma.
  if (channel > 0 && chroma_shift.y == 1 && has_tile(in[0], x / 2 + 1, top / 2 + 1)) {
    denoise::Tile luma[2][2];
#pragma unroll
    for (int i = 0; i < 4; i++)
      luma[i / 2][i % 2] = load_tile<PlaneSample>(in[0], x / 2 + i % 2, top / 2 + i / 2);
    return write.guide(out.guides[block.layer], [&](int row, int i) {
      const F32x4* pair = &luma[row / 2][i / 2].rows[row % 2 * 2];
      const int left = i % 2 * 2;
      return guide_of_value(
          (pair[0][left] + pair[0][left + 1] + pair[1][left] + pair[1][left + 1]) / 4,
          Colour::kYuv);
    });
  }
  write.guide(out.guides[block.layer], [&](int row, int i) {
    return channel == 0 ? guide_of_value(tile.rows[row][i], geometry.colour)
                        : chroma_guide(in[0].as<PlaneSample>(), chroma_shift, x + i, top + row);
  });
}

dim3 quad_grid(const Layer& layer, int depth) {
  return dim3(ceil_div(layer.x.size, kWarpSize * kQuad), ceil_div(layer.y.size, kWarps * kWarpRows),
              depth);
}

}  // namespace

void prepare(const Queue& queue, const Geometry& geometry, const Planes& in,
             Subsampling chroma_shift, const Prepared& out) {
  const BlockGrid grid(geometry,
                       [](const Layer& layer) { return quad_grid(layer, layer.channels); });
  launch(queue, in[0].is_fixed ? prepare_planes_kernel<Fixed> : prepare_planes_kernel<float>,
         grid.size(), dim3(kWarpSize, kWarps), 0, geometry, grid, in, chroma_shift, out);
}

void prepare(const Queue& queue, const Geometry& geometry, const Image& in, const Noise& noise,
             const Prepared& out) {
  const BlockGrid grid(geometry, [&](const Layer& layer) {
    const int depth = in.colour == Colour::kRgb ? 1 : layer.channels + (layer.first_channel > 0);
    return quad_grid(layer, depth);
  });
  const bool is_deep = in.sample.bytes() > 1;
  const auto kernel = in.colour == Colour::kRgb
                          ? (is_deep ? prepare_rgb_kernel<true> : prepare_rgb_kernel<false>)
                          : (is_deep ? prepare_kernel<true> : prepare_kernel<false>);
  launch(queue, kernel, grid.size(), dim3(kWarpSize, kWarps), 0, geometry, grid, in, noise, out);
}

}  // namespace cudafilters::denoise::bm3d::cuda
