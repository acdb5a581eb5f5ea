// Any filter of up to 127 taps, in single precision and one pass over memory.
//
// A block filters four rows vertically into shared memory, with one patch for each thread. Each
// thread then filters horizontally at one position in all four rows.
#include "kernels/blur/cuda/columns.cuh"
#include "kernels/core/cuda/launch.cuh"

namespace cudafilters::blur::cuda {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kSpan = kThreads * kPatch;  // samples, both halos included
static_assert(kSpan > 2 * round_up(kMaxDirectRadius * Surface::kMaxChannels, kPatch));

struct Arguments {
  Surface in, out;
  Samples read, written;
  int top, bottom;
  Axis x, y;
  Border border;

  [[nodiscard]] HOST_DEVICE int halo() const { return round_up(x.radius * in.channels, kPatch); }
  [[nodiscard]] HOST_DEVICE int tile_samples() const { return kSpan - 2 * halo(); }
};

// Fills the part of `columns` that lies outside the frame; `columns` starts at sample `left`. A
// sample whose source is outside the tile gets 0, because the rectangle does not depend on it.
__device__ void fill_border(float4* columns, int left, const Arguments& a) {
  if (left >= 0 && left + kSpan <= a.in.row_samples()) return;
  for (int i = threadIdx.x; i < 2 * a.halo(); i += kThreads) {
    const int x = i < a.halo() ? i - a.halo() : a.in.row_samples() + i - a.halo();
    if (x < left || x >= left + kSpan) continue;
    const int source = border_sample_index(x, a.in, a.border);
    const bool is_here = source != kOutside && source >= left && source < left + kSpan;
    columns[x - left] = is_here ? columns[source - left] : float4{};
  }
  __syncthreads();
}

template <typename Sample>
__global__ void __launch_bounds__(kThreads) blur_rows(const __grid_constant__ Arguments a) {
  __shared__ Terms terms[kWarps];
  __shared__ float4 columns[kSpan];
  __shared__ float taps[kMaxKernelSize];
  const int first = a.written.first / kPatch * kPatch + blockIdx.x * a.tile_samples();
  const int left = first - a.halo();
  const int top = a.top + blockIdx.y * kPatch;

  await_previous_kernel();
  if (threadIdx.x <= 2 * a.x.radius) taps[threadIdx.x] = a.x.taps[threadIdx.x];
  const int own = threadIdx.x * kPatch;
  const Patch patch = filter_down<Sample>(terms[threadIdx.x / kWarpSize], a.in, a.y, a.border,
                                          a.read, left + own, top, 0, rows_under_patch(a.y));
#pragma unroll
  for (int i = 0; i < kPatch; i++) columns[own + i] = patch.column(i);
  __syncthreads();
  fill_border(columns, left, a);

  const int end = min(first + a.tile_samples(), a.written.end);
  for (int x = max(first, a.written.first) + threadIdx.x; x < end; x += kThreads) {
    const float4* column = &columns[x - left - a.x.radius * a.in.channels];
    float4 sum{};
#pragma unroll 4
    for (int k = 0; k <= 2 * a.x.radius; k++, column += a.in.channels)
      add_scaled(sum, taps[k], *column);
#pragma unroll
    for (int y = 0; y < kPatch; y++) {
      if (top + y >= a.bottom) break;
      reinterpret_cast<Sample*>(a.out.row(top + y))[x] =
          static_cast<Sample>(rounded(element(sum, y), a.out.sample));
    }
  }
}

}  // namespace

void filter_direct(const Queue& queue, const Job& job, Axis x, Axis y) {
  const Arguments a{.in = job.in,
                    .out = job.out,
                    .read = job.read(),
                    .written = job.written(),
                    .top = job.rect.top,
                    .bottom = job.rect.bottom,
                    .x = x,
                    .y = y,
                    .border = job.border()};
  const dim3 grid(ceil_div(a.written.first % kPatch + a.written.size(), a.tile_samples()),
                  ceil_div(job.rect.height(), kPatch));
  launch(queue, job.in.sample.bytes() == 1 ? blur_rows<uint8_t> : blur_rows<uint16_t>, grid,
         kThreads, 0, a);
}

}  // namespace cudafilters::blur::cuda
