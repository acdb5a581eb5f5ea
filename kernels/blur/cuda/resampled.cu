// A blur of any width at a fixed cost. Four kernels downsample the rows, downsample the columns,
// upsample the columns and upsample the rows. Only the first and last work at full size.
//
// A wider blur has fewer coarse samples with longer sums, so each sum is split between warps or
// lanes. The split depends only on the filter, so a pixel gets the same value in any rectangle.
#include "kernels/blur/cuda/columns.cuh"
#include "kernels/core/cuda/launch.cuh"

namespace cudafilters::blur::cuda {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarpSize;
// downsample_rows() splits a patch's sum between at most this many warps, and gives each of them at
// least kRowsPerWarp rows.
constexpr int kMaxSplitWarps = 16;
constexpr int kRowsPerWarp = 128;

struct Arguments {
  Surface in, out;
  Samples read, written;
  int top, bottom;
  Axis x, y;
  Border border;
  CoarseRange columns;
  int first_row;  // a multiple of kPatch
  int bands;      // each holds kPatch coarse rows
  int pitch;
  float* rows;     // [bands * kPatch][pitch]: filtered vertically, and later horizontally too
  float4* coarse;  // [bands][columns.size()][channels], with a band's rows in each vector

  [[nodiscard]] __device__ float* row(int index) const { return rows + ptrdiff_t{index} * pitch; }
  [[nodiscard]] HOST_DEVICE int coarse_samples() const { return columns.size() * in.channels; }
};

Arguments lay_out(const Job& job, Axis x, Axis y, float* memory) {
  const CoarseRange rows = job.coarse_rows();
  const int first_row = floor_div(rows.first, kPatch) * kPatch;
  return {.in = job.in,
          .out = job.out,
          .read = job.read(),
          .written = job.written(),
          .top = job.rect.top,
          .bottom = job.rect.bottom,
          .x = x,
          .y = y,
          .border = job.border(),
          .columns = job.coarse_columns(),
          .first_row = first_row,
          .bands = ceil_div(rows.end - first_row, kPatch),
          .pitch = round_up(job.in.row_samples(), kWarpSize),
          .rows = memory};
}

size_t floats_in_rows(const Arguments& a) { return size_t{kPatch} * a.bands * a.pitch; }

int power_of_two_within(int value, int limit) {
  int power = 1;
  while (2 * power <= min(value, limit)) power *= 2;
  return power;
}

// threadIdx.y picks a part of a patch's sum, and threadIdx.z picks the band.
template <typename Sample>
__global__ void __launch_bounds__(kMaxSplitWarps* kWarpSize)
    downsample_rows(const __grid_constant__ Arguments a) {
  __shared__ Terms terms[kMaxSplitWarps];
  __shared__ float4 partial_sums[kMaxSplitWarps][kWarpSize];
  const int warp = threadIdx.z * blockDim.y + threadIdx.y;
  const int x = a.read.first / kPatch * kPatch + blockIdx.x * kWarpSamples + threadIdx.x * kPatch;
  const int band = blockIdx.y * blockDim.z + threadIdx.z;
  const int count = band < a.bands ? rows_under_patch(a.y) : 0;

  await_previous_kernel();
  const Patch patch = filter_down<Sample>(
      terms[warp], a.in, a.y, a.border, a.read, x, (a.first_row + band * kPatch) * a.y.step,
      count * threadIdx.y / blockDim.y, count * (threadIdx.y + 1) / blockDim.y);
#pragma unroll
  for (int y = 0; y < kPatch; y++) {
    float4 sum = patch.rows[y];
    if (blockDim.y > 1) {
      __syncthreads();
      partial_sums[warp][threadIdx.x] = sum;
      __syncthreads();
      for (int i = 1; threadIdx.y == 0 && i < blockDim.y; i++)
        add_scaled(sum, 1, partial_sums[warp + i][threadIdx.x]);
    }
    if (threadIdx.y == 0 && band < a.bands && x < a.read.end)
      *reinterpret_cast<float4*>(a.row(band * kPatch + y) + x) = sum;
  }
}

// threadIdx.x picks a part of a sum, and threadIdx.y picks the coarse sample.
__global__ void __launch_bounds__(kThreads)
    downsample_columns(const __grid_constant__ Arguments a) {
  const int sample = blockIdx.x * blockDim.y + threadIdx.y;
  const int channels = a.in.channels;
  const int first = (a.columns.first + sample / channels) * a.x.step - a.x.radius;
  const int count = sample < a.coarse_samples() ? 2 * a.x.radius + 1 : 0;
  const float* rows = a.row(blockIdx.y * kPatch) + sample % channels;

  await_previous_kernel();
  float4 sum{};
  const auto add_taps = [&](const auto& source_of) {
    constexpr int kTapsInFlight = 4;
    for (int k = threadIdx.x; k < count; k += kTapsInFlight * blockDim.x) {
      int sources[kTapsInFlight];
#pragma unroll
      for (int i = 0; i < kTapsInFlight; i++) {
        const int own = k + i * blockDim.x;
        sources[i] = own < count ? source_of(first + own) : kOutside;
      }
      float weights[kTapsInFlight] = {};
      float4 values[kTapsInFlight] = {};
#pragma unroll
      for (int i = 0; i < kTapsInFlight; i++) {
        if (sources[i] == kOutside) continue;
        const float* at = rows + sources[i] * channels;
        weights[i] = a.x.taps[k + i * blockDim.x];
        values[i] = {at[0], at[a.pitch], at[2 * a.pitch], at[3 * a.pitch]};
      }
#pragma unroll
      for (int i = 0; i < kTapsInFlight; i++) add_scaled(sum, weights[i], values[i]);
    }
  };
  if (first >= 0 && first + count <= a.in.width) {
    add_taps([](int x) { return x; });
  } else {
    add_taps([&](int x) { return border_index(x, a.in.width, a.border); });
  }
  for (int distance = blockDim.x / 2; distance > 0; distance /= 2) {
    const auto other = [&](float own) { return __shfl_xor_sync(kAllLanes, own, distance); };
    add_scaled(sum, 1, {other(sum.x), other(sum.y), other(sum.z), other(sum.w)});
  }
  if (threadIdx.x == 0 && count > 0)
    a.coarse[ptrdiff_t{a.coarse_samples()} * blockIdx.y + sample] = sum;
}

// The weight of a coarse sample in a pixel that is `offset` away from it.
__device__ float upsampling_weight(const Axis& axis, int offset) {
  const float weight = tap(axis, offset) * axis.step;
  return axis.step > 1 ? weight : static_cast<float>(offset == 0);
}

__global__ void __launch_bounds__(kThreads) upsample_columns(const __grid_constant__ Arguments a) {
  const int sample = a.written.first + blockIdx.x * kThreads + threadIdx.x;
  const int channels = a.in.channels;
  const int x = sample / channels;
  const CoarseRange support(x, x + 1, a.x.step, a.x.radius);
  const float4* value = a.coarse + ptrdiff_t{a.coarse_samples()} * blockIdx.y +
                        (support.first - a.columns.first) * channels + sample % channels;

  await_previous_kernel();
  if (sample >= a.written.end) return;
  float4 sum{};
  constexpr int kLoadsInFlight = 4;
  for (int column = support.first; column < support.end; column += kLoadsInFlight) {
#pragma unroll
    for (int i = 0; i < kLoadsInFlight; i++, value += channels) {
      add_scaled(sum, upsampling_weight(a.x, x - (column + i) * a.x.step),
                 column + i < support.end ? *value : float4{});
    }
  }
#pragma unroll
  for (int y = 0; y < kPatch; y++) a.row(blockIdx.y * kPatch + y)[sample] = element(sum, y);
}

template <typename Sample>
__global__ void __launch_bounds__(kThreads) upsample_rows(const __grid_constant__ Arguments a) {
  __shared__ Terms terms[kWarps];
  const int x =
      a.written.first / kPatch * kPatch + blockIdx.x * kWarpSamples + threadIdx.x * kPatch;
  const int top = a.top + (blockIdx.y * kWarps + threadIdx.y) * kPatch;
  const int bottom = min(top + kPatch, a.bottom);
  const CoarseRange support(top, bottom, a.y.step, a.y.radius);
  const auto term_of = [&](int row) -> Term {
    const int offset = top - row * a.y.step;
    return {{upsampling_weight(a.y, offset), upsampling_weight(a.y, offset + 1),
             upsampling_weight(a.y, offset + 2), upsampling_weight(a.y, offset + 3)},
            (row - a.first_row) * ptrdiff_t{sizeof(float)} * a.pitch};
  };

  await_previous_kernel();
  if (top >= bottom) return;
  const Patch patch = sum_terms<float>(terms[threadIdx.y], support.first, support.end, term_of,
                                       reinterpret_cast<const uint8_t*>(a.rows + x),
                                       x < a.written.end ? kPatch : 0, true);
#pragma unroll
  for (int y = 0; y < kPatch; y++) {
    if (top + y < bottom) store_rounded<Sample>(patch.rows[y], a.out, x, top + y, a.written);
  }
}

int warps_across(Samples samples) {
  return ceil_div(samples.first % kPatch + samples.size(), kWarpSamples);
}

}  // namespace

size_t resampling_floats(const Job& job) {
  const Arguments a = lay_out(job, {}, {}, nullptr);
  return floats_in_rows(a) + size_t{kPatch} * a.bands * a.coarse_samples();
}

void filter_resampled(const Queue& queue, const Job& job, Axis x, Axis y, float* memory) {
  Arguments a = lay_out(job, x, y, memory);
  a.coarse = reinterpret_cast<float4*>(memory + floats_in_rows(a));
  const bool is_deep = job.in.sample.bytes() > 1;

  const int warps = power_of_two_within(rows_under_patch(y) / kRowsPerWarp, kMaxSplitWarps);
  const int bands = ceil_div(kWarps, warps);
  launch(queue, is_deep ? downsample_rows<uint16_t> : downsample_rows<uint8_t>,
         dim3(warps_across(a.read), ceil_div(a.bands, bands)), dim3(kWarpSize, warps, bands), 0, a);

  const int lanes = power_of_two_within(x.step, kWarpSize);
  launch(queue, downsample_columns, dim3(ceil_div(a.coarse_samples(), kThreads / lanes), a.bands),
         dim3(lanes, kThreads / lanes), 0, a);
  launch(queue, upsample_columns, dim3(ceil_div(a.written.size(), kThreads), a.bands), kThreads, 0,
         a);
  launch(queue, is_deep ? upsample_rows<uint16_t> : upsample_rows<uint8_t>,
         dim3(warps_across(a.written), ceil_div(job.rect.height(), kWarps * kPatch)),
         dim3(kWarpSize, kWarps), 0, a);
}

}  // namespace cudafilters::blur::cuda
