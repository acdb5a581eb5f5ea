// Measures noise without a trip to the host: a thread per probe fills a histogram, then a block per
// channel finds its median with a thread per bin.
#include <cub/block/block_scan.cuh>

#include "kernels/bm3d/cuda/blocks.cuh"

namespace cudafilters::bm3d::gpu {
namespace {

using namespace cuda;

constexpr int kProbeWarps = 32;
static_assert(kProbeWarps * kWarpSize == kNoiseBins, "a thread clears and flushes a bin");

using LayerProbes = std::array<NoiseProbes, kMaxLayers>;

__global__ __launch_bounds__(kNoiseBins) void histogram_kernel(
    const __grid_constant__ Work work, const BlockGrid grid, const __grid_constant__ Image in,
    const __grid_constant__ LayerProbes layer_probes, NoiseWork* noise) {
  __shared__ int histogram[kNoiseBins];
  await_previous_kernel();
  const Place place = grid.place();
  const int channel = work.layers[place.layer].first_channel + place.z;
  if (work.channels[channel].measured_sigma == nullptr) return;

  const int bin = warp_index() * kWarpSize + lane_index();
  histogram[bin] = 0;
  __syncthreads();
  const NoiseProbes& probes = layer_probes[place.layer];
  const int column = place.x * kWarpSize + lane_index();
  const int row = place.y * kProbeWarps + warp_index();
  const bool inside = column < probes.columns && row < probes.rows;
  const int own = inside ? probes.bin(in, channel, column, row) : kFlat;
  if (own != kFlat) atomicAdd(&histogram[own], 1);
  const unsigned lanes = __ballot_sync(kAllLanes, own != kFlat);
  if (lanes != 0 && lane_index() == 0) {
    ProbedBox& box = noise->boxes[channel];
    atomicMax(&box.right, column + kWarpSize - __clz(lanes));
    atomicMax(&box.bottom, row + 1);
    atomicMax(&box.left_to_edge, probes.columns - (column + __ffs(lanes) - 1));
    atomicMax(&box.top_to_edge, probes.rows - row);
  }
  __syncthreads();
  if (histogram[bin] != 0) atomicAdd(&noise->histograms[channel][bin], histogram[bin]);
}

__global__ __launch_bounds__(kNoiseBins) void median_kernel(
    const __grid_constant__ LayerProbes layer_probes, NoiseWork* noise, SampleFormat sample,
    float strength, float* luma_sigma) {
  using Scan = cub::BlockScan<int, kNoiseBins>;
  __shared__ Scan::TempStorage storage;
  await_previous_kernel();
  const int channel = blockIdx.x;
  const int bin = threadIdx.x;
  int* histogram = noise->histograms[channel];
  const ProbedBox box = noise->boxes[channel];
  const int in_bin = histogram[bin];
  int below, total;
  Scan(storage).ExclusiveSum(in_bin, below, total);
  __syncthreads();
  histogram[bin] = 0;
  if (bin == 0) noise->boxes[channel] = {};

  const bool clean = is_clean(layer_probes[channel > 0], box, total);
  if (clean ? bin != 0 : !holds_median(below, in_bin, total)) return;
  const float sigma =
      clean ? 0
            : usable_sigma(strength * sigma_from_median(bin, below, in_bin, total, sample), sample);
  noise->sigmas[channel] = sigma;
  if (channel == 0) *luma_sigma = sigma;
}

}  // namespace

void measure_noise(const Queue& queue, const Work& work, const Image& in, float strength,
                   NoiseWork* noise, float* luma_sigma) {
  const LayerProbes probes = {NoiseProbes(in.planes[0]), NoiseProbes(in.planes[1])};
  const BlockGrid grid(work, [&](const Layer& layer) {
    const NoiseProbes& own = probes[layer.first_channel];
    return dim3(greater(1, ceil_div(own.columns, kWarpSize)),
                greater(1, ceil_div(own.rows, kProbeWarps)), layer.channels);
  });
  launch(queue, histogram_kernel, grid.size(), dim3(kWarpSize, kProbeWarps), 0, work, grid, in,
         probes, noise);
  launch(queue, median_kernel, kMaxChannels, kNoiseBins, 0, probes, noise, in.sample, strength,
         luma_sigma);
}

}  // namespace cudafilters::bm3d::gpu
