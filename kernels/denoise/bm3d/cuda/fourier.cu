// Filters in the 3D Fourier basis, a chunk of groups at a time: gathers them, has cuFFT transform
// them, shrinks, has it transform them back, and adds them to the sums.
//
// In each kernel a thread block takes a pair of groups, which is one transform.
#include "kernels/denoise/bm3d/cuda/far.cuh"
#include "kernels/denoise/bm3d/cuda/samples.cuh"

namespace cudafilters::denoise::gpu {
namespace {

using namespace cuda;

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
// To gather and scatter, a warp takes a row of four blocks at a time: whole sectors both in the
// frame and in the transform.
constexpr int kBlocksAtOnce = kWarpSize / kBlock;
constexpr int kWarpRows = kBlock / kWarps;
static_assert(Method::kMinGroupSize % kBlocksAtOnce == 0);

struct Chunk : FourierWork {
  int pass;
  Shrinker shrinker;
  int layer, channel;
  int first_group;
};

// A thread's part of its block's pair.
template <int kSize>
struct Share {
  static constexpr int kValues = kSize * kBlockSize;
  static constexpr int kRounds = kValues / kThreads;

  const LayerWork& layer;
  const ChannelWork& channel;
  int thread = warp_index() * kWarpSize + lane_index();
  int first_group;
  int start = blockIdx.x * kValues;  // of the transform, in the chunk

  __device__ Share(const Work& work, const Chunk& chunk)
      : layer(work.layers[chunk.layer]),
        channel(work.channels[chunk.channel]),
        first_group(chunk.first_group + 2 * blockIdx.x) {}

  [[nodiscard]] __device__ static int block(int round) {
    return round / kWarpRows * kBlocksAtOnce + lane_index() % kBlocksAtOnce;
  }
  [[nodiscard]] __device__ static int row(int round) {
    return warp_index() * kWarpRows + round % kWarpRows;
  }
  [[nodiscard]] __device__ static int column() { return lane_index() / kBlocksAtOnce; }

  // In the chunk.
  [[nodiscard]] __device__ int value(int round) const {
    return start + (row(round) * kBlock + column()) * kSize + block(round);
  }
  // In the frame, for the pair's first group or its second.
  [[nodiscard]] __device__ int corner(int group, int block) const {
    return index_of(layer.far_groups[size_t{kSize} * (first_group + group) + block], layer);
  }
  [[nodiscard]] __device__ int pixel(int group, int round) const {
    return corner(group, block(round)) + row(round) * layer.pitch + column();
  }
};

template <int kSize>
__global__ __launch_bounds__(kThreads) void gather_kernel(const __grid_constant__ Work work,
                                                          const Chunk chunk) {
  const Share<kSize> share(work, chunk);
  await_previous_kernel();
  int pixels[share.kRounds][2];
#pragma unroll
  for (int i = 0; i < 2 * share.kRounds; i++) pixels[i / 2][i % 2] = share.pixel(i % 2, i / 2);
  const auto gather = [&](const Sample* plane, Complex* values) {
    Complex own[share.kRounds];
#pragma unroll
    for (int i = 0; i < share.kRounds; i++) {
      own[i] = {from_fixed(plane[pixels[i][0]], work.fixed_scale),
                from_fixed(plane[pixels[i][1]], work.fixed_scale)};
    }
#pragma unroll
    for (int i = 0; i < share.kRounds; i++) values[share.value(i)] = own[i];
  };
  gather(share.channel.noisy, chunk.noisy);
  if (chunk.shrinker == Shrinker::kWiener) gather(share.channel.basic, chunk.pilot);
}

template <int kSize>
__global__ __launch_bounds__(kThreads) void shrink_kernel(const __grid_constant__ Work work,
                                                          const Chunk chunk) {
  __shared__ float2 warps_kept[kWarps];
  const Share<kSize> share(work, chunk);
  Complex* noisy = chunk.noisy + share.start;
  const Complex* pilot = chunk.shrinker == Shrinker::kWiener ? chunk.pilot + share.start : noisy;
  await_previous_kernel();
  const FourierShrinker gains_for(chunk.shrinker, share.channel.sigma(), kSize);
  const VaryingNoise& varying = share.channel.varying;
  const float first_level = level_of(share.first_group, kSize, share.layer, share.channel);
  const float second_level = level_of(share.first_group + 1, kSize, share.layer, share.channel);
  const float least = varying.least_deviation();

  Complex removed[share.kRounds];
  float2 kept = {};
#pragma unroll
  for (int i = 0; i < share.kRounds; i++) {
    const int at = i * kThreads + share.thread;
    const int mirror = mirror_image(at, kSize);
    const float deviation = varying.by_frequency(chunk.pass, at / kSize);
    // The group's mean is never shrunk.
    const PairGains gains =
        at == 0 ? PairGains{}
                : gains_for({pilot[at], pilot[mirror]}, fmaxf(deviation * first_level, least),
                            fmaxf(deviation * second_level, least));
    removed[i] = gains.removed_from({noisy[at], noisy[mirror]});
    kept = {kept.x + gains.first * gains.first, kept.y + gains.second * gains.second};
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    kept = {kept.x + __shfl_xor_sync(kAllLanes, kept.x, distance),
            kept.y + __shfl_xor_sync(kAllLanes, kept.y, distance)};
  }
  if (lane_index() == 0) warps_kept[warp_index()] = kept;
  // Also lets every mirror image be read before any is replaced.
  __syncthreads();
#pragma unroll
  for (int i = 0; i < share.kRounds; i++) noisy[i * kThreads + share.thread] = removed[i];
  if (share.thread != 0) return;
  for (int i = 1; i < kWarps; i++) kept = {kept.x + warps_kept[i].x, kept.y + warps_kept[i].y};
  chunk.kept[2 * blockIdx.x] = kept.x;
  chunk.kept[2 * blockIdx.x + 1] = kept.y;
}

template <int kSize>
__global__ __launch_bounds__(kThreads) void scatter_kernel(const __grid_constant__ Work work,
                                                           const Chunk chunk,
                                                           const __grid_constant__ Taper taper) {
  const Share<kSize> share(work, chunk);
  constexpr int kReturned = fourier_returned_blocks(kSize);
  constexpr int kRounds = kReturned * kBlockSize / kThreads;
  await_previous_kernel();
  const float sigma = share.channel.sigma();
  if (sigma == 0) return;
  const float scale = taper.at[share.column()] * kSumScale / (sigma * share.kValues);
  Complex removed[kRounds];
  int pixels[kRounds][2];
#pragma unroll
  for (int i = 0; i < kRounds; i++) {
    removed[i] = chunk.noisy[share.value(i)];
    pixels[i][0] = share.pixel(0, i);
    pixels[i][1] = share.pixel(1, i);
  }
  const float kept[] = {chunk.kept[2 * blockIdx.x], chunk.kept[2 * blockIdx.x + 1]};
#pragma unroll
  for (int group = 0; group < 2; group++) {
    if (!share.layer.has_reference(share.first_group + group)) continue;
    const int weight = group_weight(chunk.shrinker, kept[group], share.layer.max_weight);
#pragma unroll
    for (int i = 0; i < kRounds; i++) {
      const float noise = group == 0 ? removed[i].real : removed[i].imaginary;
      const float factor = scale * taper.at[share.row(i)] * static_cast<float>(weight);
      add_wide(share.channel.sums, pixels[i][group], __float2int_rn(noise * factor));
    }
    if (share.thread < kReturned) {
      add_wide(share.channel.weights, share.corner(group, share.thread), weight);
    }
  }
}

template <int kSize>
void filter_chunk(const Queue& queue, const Work& work, const Chunk& chunk, const Fft& fft) {
  // What a short last chunk leaves over is transformed too, and never read.
  const int pairs = min(chunk.pairs, (work.layers[chunk.layer].groups() - chunk.first_group) / 2);
  const dim3 block(kWarpSize, kWarps);
  launch(queue, gather_kernel<kSize>, pairs, block, 0, work, chunk);
  if (chunk.shrinker == Shrinker::kWiener) {
    fft.run(chunk.pilot, Fft::Direction::kForward, queue.stream);
  }
  fft.run(chunk.noisy, Fft::Direction::kForward, queue.stream);
  launch(queue, shrink_kernel<kSize>, pairs, block, 0, work, chunk);
  fft.run(chunk.noisy, Fft::Direction::kInverse, queue.stream);
  launch(queue, scatter_kernel<kSize>, pairs, block, 0, work, chunk, Taper{});
}

}  // namespace

void filter_fourier(const Queue& queue, const Work& work, int pass, Shrinker shrinker,
                    const FourierWork& chunk, const Fft& fft) {
  const auto filter = with_constants(shrinker, work.group_size,
                                     []<Shrinker kShrinker, int kSize>(Constant<kShrinker, kSize>) {
                                       return &filter_chunk<kSize>;
                                     });
  for_noisy_channels(work, [&](int layer, int channel) {
    for (int first = 0; first < work.layers[layer].groups(); first += 2 * chunk.pairs) {
      filter(queue, work, {chunk, pass, shrinker, layer, channel, first}, fft);
    }
  });
}

}  // namespace cudafilters::denoise::gpu
