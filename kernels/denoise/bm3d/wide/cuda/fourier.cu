// Filters in the 3D Fourier basis, a chunk of groups at a time: gathers them, has cuFFT transform
// them, shrinks, has it transform them back, and aggregates them.
//
// In each kernel a thread block takes a pair of groups, which is one transform.
#include "kernels/denoise/bm3d/cuda/samples.cuh"
#include "kernels/denoise/bm3d/wide/cuda/global.cuh"

namespace cudafilters::denoise::bm3d::wide::cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
// To gather and scatter, a warp takes a row of four blocks at a time: whole sectors both in the
// frame and in the transform.
constexpr int kBlocksAtOnce = kWarpSize / kBlock;
constexpr int kWarpRows = kBlock / kWarps;
static_assert(Method::kMinGroupSize % kBlocksAtOnce == 0);

// Some of one channel's groups.
struct Chunk : FourierScratch {
  int pass;
  Shrinker shrinker;
  float fixed_scale;
  int first_group;
};

// The values of its thread block's pair that one thread takes, one in each round.
template <int kSize>
struct ThreadValues {
  static constexpr int kValues = kSize * kBlockSize;
  static constexpr int kRounds = kValues / kThreads;

  const GlobalChannel& channel;
  int thread = warp_index() * kWarpSize + lane_index();
  int first_group;
  int start = blockIdx.x * kValues;  // of the transform, in the chunk

  __device__ ThreadValues(const GlobalChannel& channel, const Chunk& chunk)
      : channel(channel), first_group(chunk.first_group + 2 * blockIdx.x) {}

  [[nodiscard]] __device__ static int block(int round) {
    return round / kWarpRows * kBlocksAtOnce + lane_index() % kBlocksAtOnce;
  }
  [[nodiscard]] __device__ static int row(int round) {
    return warp_index() * kWarpRows + round % kWarpRows;
  }
  [[nodiscard]] __device__ static int column() { return lane_index() / kBlocksAtOnce; }

  // The index in the chunk.
  [[nodiscard]] __device__ int value(int round) const {
    return start + (row(round) * kBlock + column()) * kSize + block(round);
  }
  // The index in the frame. `group` is 0 or 1.
  [[nodiscard]] __device__ int corner(int group, int block) const {
    return channel.corner(first_group + group, kSize, block);
  }
  [[nodiscard]] __device__ int pixel(int group, int round) const {
    return corner(group, block(round)) + row(round) * channel.layer.pitch + column();
  }
};

template <int kSize>
__global__ __launch_bounds__(kThreads) void gather_kernel(
    const __grid_constant__ GlobalChannel channel, const Chunk chunk) {
  const ThreadValues<kSize> own(channel, chunk);
  await_previous_kernel();
  int pixels[own.kRounds][2];
#pragma unroll
  for (int i = 0; i < 2 * own.kRounds; i++) pixels[i / 2][i % 2] = own.pixel(i % 2, i / 2);
  const auto gather = [&](const Sample* plane, Complex* values) {
    Complex loaded[own.kRounds];
#pragma unroll
    for (int i = 0; i < own.kRounds; i++) {
      loaded[i] = {from_fixed(plane[pixels[i][0]], chunk.fixed_scale),
                   from_fixed(plane[pixels[i][1]], chunk.fixed_scale)};
    }
#pragma unroll
    for (int i = 0; i < own.kRounds; i++) values[own.value(i)] = loaded[i];
  };
  gather(channel.noisy, chunk.noisy);
  if (chunk.shrinker == Shrinker::kWiener) gather(channel.pilot, chunk.pilot);
}

template <int kSize>
__global__ __launch_bounds__(kThreads) void shrink_kernel(
    const __grid_constant__ GlobalChannel channel, const Chunk chunk) {
  __shared__ float2 warps_kept[kWarps];
  const ThreadValues<kSize> own(channel, chunk);
  Complex* noisy = chunk.noisy + own.start;
  const Complex* pilot = chunk.shrinker == Shrinker::kWiener ? chunk.pilot + own.start : noisy;
  await_previous_kernel();
  const FourierShrinker gains_for(chunk.shrinker, channel.noise.sigma(), kSize);
  const ChannelNoise& noise = channel.noise;
  const float first_sigma = channel.relative_sigma(own.first_group, kSize);
  const float second_sigma = channel.relative_sigma(own.first_group + 1, kSize);
  const float min_sigma = noise.min_relative_sigma();

  Complex removed[own.kRounds];
  float2 kept = {};
#pragma unroll
  for (int i = 0; i < own.kRounds; i++) {
    const int at = i * kThreads + own.thread;
    const int mirror = mirror_image(at, kSize);
    const float sqrt_psd = noise.sqrt_psd(chunk.pass, at / kSize);
    // The group's mean is never shrunk.
    const PairGains gains =
        at == 0 ? PairGains{}
                : gains_for({pilot[at], pilot[mirror]}, fmaxf(sqrt_psd * first_sigma, min_sigma),
                            fmaxf(sqrt_psd * second_sigma, min_sigma));
    removed[i] = gains.removed_from({noisy[at], noisy[mirror]});
    kept = {kept.x + gains.first * gains.first, kept.y + gains.second * gains.second};
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    kept = {kept.x + __shfl_xor_sync(kAllLanes, kept.x, distance),
            kept.y + __shfl_xor_sync(kAllLanes, kept.y, distance)};
  }
  if (lane_index() == 0) warps_kept[warp_index()] = kept;
  // This also makes sure that every mirror image has been read before any is overwritten.
  __syncthreads();
#pragma unroll
  for (int i = 0; i < own.kRounds; i++) noisy[i * kThreads + own.thread] = removed[i];
  if (own.thread != 0) return;
  for (int i = 1; i < kWarps; i++) kept = {kept.x + warps_kept[i].x, kept.y + warps_kept[i].y};
  chunk.kept[2 * blockIdx.x] = kept.x;
  chunk.kept[2 * blockIdx.x + 1] = kept.y;
}

template <int kSize>
__global__ __launch_bounds__(kThreads) void scatter_kernel(
    const __grid_constant__ GlobalChannel channel, const Chunk chunk,
    const __grid_constant__ tuning::KaiserWindow kaiser) {
  const ThreadValues<kSize> own(channel, chunk);
  constexpr int kAggregated = fourier_aggregated_blocks(kSize);
  constexpr int kRounds = kAggregated * kBlockSize / kThreads;
  await_previous_kernel();
  const float sigma = channel.noise.sigma();
  if (sigma == 0) return;
  const float scale = kaiser.at[own.column()] * kNumeratorScale / (sigma * own.kValues);
  Complex removed[kRounds];
  int pixels[kRounds][2];
#pragma unroll
  for (int i = 0; i < kRounds; i++) {
    removed[i] = chunk.noisy[own.value(i)];
    pixels[i][0] = own.pixel(0, i);
    pixels[i][1] = own.pixel(1, i);
  }
  const float kept[] = {chunk.kept[2 * blockIdx.x], chunk.kept[2 * blockIdx.x + 1]};
#pragma unroll
  for (int group = 0; group < 2; group++) {
    if (!channel.layer.has_reference(own.first_group + group)) continue;
    const int weight = group_weight(chunk.shrinker, kept[group], channel.layer.max_weight);
#pragma unroll
    for (int i = 0; i < kRounds; i++) {
      const float noise = group == 0 ? removed[i].real : removed[i].imaginary;
      const float factor = scale * kaiser.at[own.row(i)] * static_cast<float>(weight);
      add_to(channel.accumulator.numerator, pixels[i][group], __float2int_rn(noise * factor));
    }
    if (own.thread < kAggregated) {
      add_to(channel.accumulator.weights, own.corner(group, own.thread), weight);
    }
  }
}

template <int kSize>
void filter_chunk(const Queue& queue, const GlobalChannel& channel, const Chunk& chunk,
                  const Fft& fft) {
  // If the last chunk is short, cuFFT transforms the stale values after it too. They are never
  // read.
  const int pairs = min(chunk.pairs, (channel.layer.groups() - chunk.first_group) / 2);
  const dim3 block(kWarpSize, kWarps);
  launch(queue, gather_kernel<kSize>, pairs, block, 0, channel, chunk);
  if (chunk.shrinker == Shrinker::kWiener) {
    fft.run(chunk.pilot, Fft::Direction::kForward, queue.stream);
  }
  fft.run(chunk.noisy, Fft::Direction::kForward, queue.stream);
  launch(queue, shrink_kernel<kSize>, pairs, block, 0, channel, chunk);
  fft.run(chunk.noisy, Fft::Direction::kInverse, queue.stream);
  launch(queue, scatter_kernel<kSize>, pairs, block, 0, channel, chunk, tuning::KaiserWindow{});
}

}  // namespace

void filter_fourier(const Queue& queue, const Geometry& geometry, const FilterInput& input,
                    const GlobalGroups& groups, const Fft& fft, const FourierScratch& scratch,
                    const Accumulators<GlobalPrecision>& accumulators) {
  const PassConstants& pass = input.pass;
  const auto filter = with_constants(pass.shrinker, geometry.group_size,
                                     []<Shrinker kShrinker, int kSize>(Constant<kShrinker, kSize>) {
                                       return &filter_chunk<kSize>;
                                     });
  for_noisy_channels(geometry, input, groups, accumulators, [&](const GlobalChannel& channel) {
    for (int first = 0; first < channel.layer.groups(); first += 2 * scratch.pairs)
      filter(queue, channel, {scratch, pass.index, pass.shrinker, geometry.fixed_scale, first},
             fft);
  });
}

}  // namespace cudafilters::denoise::bm3d::wide::cuda
