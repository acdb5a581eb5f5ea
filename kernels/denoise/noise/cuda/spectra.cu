// Adds up the patches' spectra and gradients on the GPU. There are too few patches to fill it with
// a thread each, so a team of eight lanes takes a patch, and each lane one of its columns.
#include "kernels/core/cuda/launch.cuh"
#include "kernels/core/cuda/warp.cuh"
#include "kernels/denoise/dct.h"
#include "kernels/denoise/interpolate.h"
#include "kernels/denoise/noise/spectra.h"

namespace cudafilters::denoise::noise::cuda {
namespace {

using namespace cudafilters::cuda;

constexpr int kWarps = 8;
constexpr int kTeamsPerWarp = kWarpSize / kBlock;
constexpr int kTeams = kWarps * kTeamsPerWarp;

// Every lane of a warp stays active. A team with no patch left repeats one, and adds nothing.
__device__ float team_total(float own) {
#pragma unroll
  for (int gap = kBlock / 2; gap > 0; gap /= 2) own += __shfl_xor_sync(kAllLanes, own, gap);
  return own;
}

// The sum over the lanes of a warp that have the same place in their teams.
__device__ unsigned across_teams(unsigned own) {
#pragma unroll
  for (int gap = kBlock; gap < kWarpSize; gap *= 2) own += __shfl_xor_sync(kAllLanes, own, gap);
  return own;
}

__device__ int place_in_team() { return threadIdx.x % kBlock; }
__device__ int team_in_warp() { return threadIdx.x / kBlock; }

__device__ F32x8 load_column(const PatchSource& source, const PlacedPatch& patch, int channel) {
  const auto column = [&](auto read) {
    F32x8 samples;
#pragma unroll
    for (int y = 0; y < kBlock; y++)
      samples[y] = read(patch.corner.x + place_in_team(), patch.corner.y + y);
    return samples;
  };
  if (patch.is_fine) return convert::with_channel(source.in, channel, 0, column);
  return column([&](int x, int y) { return source.tile_means[channel].at(x, y); });
}

template <typename Sample>
__device__ F32x8 interpolate_column(const Table<Sample>& plane, const PlacedPatch& patch,
                                    MotionVector motion) {
  const SampleShift x(motion.x, patch.shift.x);
  const SampleShift y(motion.y, patch.shift.y);
  const F32x4 across = cubic_taps(x.fraction);
  const F32x4 down = cubic_taps(y.fraction);
  F32x8 samples{};
#pragma unroll
  for (int line = 0; line < kBlock + 3; line++) {
    float filtered = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      filtered +=
          across[i] * load_sample(plane.nearest(patch.corner.x + place_in_team() + x.whole - 1 + i,
                                                patch.corner.y + y.whole - 1 + line));
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
      if (line >= i && line - i < kBlock) samples[line - i] += filtered * down[i];
    }
  }
  return samples;
}

__device__ F32x8 dct_of_line(const F32x8& samples) {
  F32x8 spectrum{};
#pragma unroll
  for (int i = 0; i < kBlockSize; i++)
    spectrum[i / kBlock] += cosine(i / kBlock, i % kBlock) * samples[i % kBlock];
  return spectrum;
}

// From a column in each lane to a row in each.
__device__ F32x8 transposed(const F32x8& column) {
  // The padding puts the teams in different banks.
  __shared__ F32x8 blocks[kTeams][kBlock + 1];
  F32x8* rows = blocks[threadIdx.y * kTeamsPerWarp + team_in_warp()];
  __syncwarp();
#pragma unroll
  for (int y = 0; y < kBlock; y++) rows[y][place_in_team()] = column[y];
  __syncwarp();
  return rows[place_in_team()];
}

__device__ void add_spectrum(const F32x8& column, float gain, int bin, SignalSums& sums) {
  const F32x8 magnitudes = abs_lanes(dct_of_line(transposed(dct_of_line(column)))) * gain;
  const int first = place_in_team() * kBlock;
  float bands[kBands] = {};
  unsigned totals[kBlock / kTeamsPerWarp] = {};
#pragma unroll
  for (int i = 0; i < kBlock; i++) {
    const unsigned total = across_teams(small_fixed(magnitudes[i]));
    if (i % kTeamsPerWarp == team_in_warp()) totals[i / kTeamsPerWarp] = total;
#pragma unroll
    for (int band = 0; band < kBands; band++)
      bands[band] += band_of(first + i) == band ? magnitudes[i] : 0;
  }
#pragma unroll
  for (int i = 0; i < kBlock / kTeamsPerWarp; i++)
    atomic_add<AtomicSum>(sums.magnitudes[first + i * kTeamsPerWarp + team_in_warp()], totals[i]);

  // Half of the team adds the bands, and the other half their squares.
  static_assert(2 * kBands == kBlock);
  const int own_band = place_in_team() % kBands;
  float own = 0;
#pragma unroll
  for (int band = 0; band < kBands; band++) {
    const float total = team_total(bands[band]);
    if (band == own_band) own = total;
  }
  const bool squares = place_in_team() >= kBands;
  atomic_add((squares ? sums.squared_bands : sums.bands)[bin][own_band],
             fixed(squares ? own * own : own));
}

// Each lane of a team adds one of the patch's measures.
__device__ void add_shape(const F32x8& column, const PlacedPatch& patch, bool counts,
                          SignalSums& sums) {
  F32x8 across;
  F32x8 down{};
  float on_grid = 0;
#pragma unroll
  for (int y = 0; y < kBlock; y++) {
    // The last lane gets its own sample back.
    across[y] = fabsf(__shfl_down_sync(kAllLanes, column[y], 1, kBlock) - column[y]);
    if (y + 1 < kBlock) down[y] = fabsf(column[y + 1] - column[y]);
    on_grid += y == patch.grid_lines().y ? down[y] : 0;
  }
  on_grid += place_in_team() == patch.grid_lines().x ? sum_lanes(across) : 0;
  const auto total = [](const F32x8& values) { return team_total(sum_lanes(values)); };
  const float mean = total(across + down) / kGradients;
  const F32x8 centred = column - total(column) / kBlockSize;
  const struct {
    AtomicSum* sum;
    unsigned term;
  } measures[] = {
      {&sums.gradients, small_fixed(mean)},
      {&sums.winsorised_gradients,
       small_fixed(total(min_lanes(across, mean) + min_lanes(down, mean)) / kGradients)},
      {&sums.rms_gradients, small_fixed(sqrtf(total(across * across + down * down) / kGradients))},
      {&sums.grid_gradients, small_fixed(team_total(on_grid) / kBlock)},
      {&sums.grid_lines, patch.grid_line_count()},
      {&sums.skewnesses,
       small_fixed(skewness_of(total(centred * centred), total(centred * centred * centred)) +
                   kMaxSkewness)}};
  AtomicSum* sum = nullptr;
  unsigned term = 0;
#pragma unroll
  for (int i = 0; i < static_cast<int>(std::size(measures)); i++) {
    if (i != place_in_team()) continue;
    sum = measures[i].sum;
    term = counts ? measures[i].term : 0;
  }
  term = across_teams(term);
  if (sum != nullptr && team_in_warp() == 0) atomic_add<AtomicSum>(*sum, term);
}

// Atomics on one address wait for each other, so a thread block adds up its own share first.
struct BlockSums {
  AtomicSum patches[kBrightnessBins];
  AtomicSum repeats;
  SignalSums signal;
};

// Calls visit(i) for each AtomicSum in a T, from one thread of the block each.
template <typename T, typename Visit>
__device__ void for_each_sum(Visit visit) {
  constexpr int kCount = sizeof(T) / sizeof(AtomicSum);
  static_assert(kCount <= kWarps * kWarpSize);
  if (const int i = threadIdx.y * kWarpSize + threadIdx.x; i < kCount) visit(i);
}

template <typename T>
__device__ void add_all(T& sums, const T& terms) {
  for_each_sum<T>([&](int i) {
    const AtomicSum term = reinterpret_cast<const AtomicSum*>(&terms)[i];
    if (term != 0) atomic_add(reinterpret_cast<AtomicSum*>(&sums)[i], term);
  });
}

// blockIdx.y numbers the Sum.
__global__ __launch_bounds__(kWarps* kWarpSize) void spectra_kernel(
    const __grid_constant__ PatchSource source, FrameSums* sums) {
  const auto [channel, set, signal] = Sum::numbered(blockIdx.y);
  __shared__ BlockSums own;
  for_each_sum<BlockSums>([&](int i) { reinterpret_cast<AtomicSum*>(&own)[i] = 0; });
  __syncthreads();
  await_previous_kernel();
  const int count = source.count(*sums, channel, set, signal);
  for (int first = blockIdx.x * kTeams + threadIdx.y * kTeamsPerWarp; first < count;
       first += gridDim.x * kTeams) {
    const bool counts = first + team_in_warp() < count;
    const PlacedPatch patch = source.place(counts ? first + team_in_warp() : first, channel, set);
    F32x8 column = load_column(source, patch, channel);
    const bool leads = counts && place_in_team() == 0;
    if (signal == kDifference) {
      const ChannelPlane previous = source.previous(patch, channel);
      column = column - with_sample_type(previous, [&]<typename Sample>(Sample) {
                 return interpolate_column(previous.as<Sample>(), patch, source.motion(patch));
               });
      if (leads && source.is_repeat(patch, channel)) atomic_add<AtomicSum>(own.repeats, 1);
    } else if (leads) {
      atomic_add<AtomicSum>(own.patches[patch.bin], 1);
    }
    add_spectrum(column, counts ? patch.gain(signal) : 0, patch.bin, own.signal);
    add_shape(column, patch, counts, own.signal);
  }
  __syncthreads();
  SetSums& total = sums->sets[channel][set];
  add_all(total.signals[signal], own.signal);
  add_all(total.patches, own.patches);
  add_all(total.repeats, own.repeats);
}

}  // namespace

void sum_spectra(const Queue& queue, const PatchSource& source, int channels, FrameSums* sums) {
  launch(queue, spectra_kernel, dim3(tuning::kMaxSelectedPatches / kTeams, Sum::count(channels)),
         dim3(kWarpSize, kWarps), 0, source, sums);
}

}  // namespace cudafilters::denoise::noise::cuda
