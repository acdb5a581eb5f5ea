// The merge in one kernel, with its transforms on the tensor cores.
//
// A thread block takes a rectangle of blocks. Those whose x and y have the same parity do not
// overlap, and are each other's neighbours. So each of four warps takes one such grid, and walks
// down it a row at a time. A register holds a whole block, and a lane has the same two frequencies
// of every block, so the sums over a neighbourhood never leave the lane. The corrections then meet
// in shared memory, where a thread blends them for each tile.
#include "kernels/core/cuda/launch.cuh"
#include "kernels/core/cuda/warp.cuh"
#include "kernels/denoise/dct.h"
#include "kernels/denoise/temporal/kalman.h"

namespace cudafilters::denoise::temporal::cuda {
namespace {

using namespace cudafilters::cuda;

constexpr int kWarps = kNeighbourStep * kNeighbourStep;
constexpr int kThreads = kWarps * kWarpSize;
// One warp filters this many columns and rows of blocks.
constexpr int kColumns = 8;
constexpr int kRows = 6;
// The thread block filters this many, and needs the spectra of a border round them too.
constexpr int kWidth = kColumns * kNeighbourStep;
constexpr int kHeight = kRows * kNeighbourStep;
constexpr int kOuterWidth = kWidth + 2 * kNeighbourStep;
constexpr int kOuterHeight = kHeight + 2 * kNeighbourStep;
// A tile needs the block before it too.
constexpr int kTilesAcross = kWidth - 1;
constexpr int kTilesDown = kHeight - 1;

// Powers are divided by the size of a block, which keeps them within the range of a half. One that
// still overflows gives a gain of 1, as it should.
constexpr float kWhitenedScale = 1.0F / kBlock;
// A block's power counts each frequency as at most this, which keeps their sum finite.
constexpr float kMaxPower = 1000;
// The sums of a block's gains are in fixed point.
constexpr float kGainSteps = 1 << 15;

struct Shared {
  struct Gain {
    uint16_t one_minus_gain, squared;  // in kGainSteps
    float decorrelation;
  };

  half2 inverse_levels[kOuterHeight][kOuterWidth];
  BlockModel models[kHeight][kWidth];
  Gain gains[kHeight][kWidth];
  union {
    float brightnesses[kOuterHeight][kOuterWidth];
    // For the upper and the lower half of each quarter of a block. The padding puts a block's
    // eight parts in different banks.
    uint4 corrections[8][kHeight * kWidth + 1];
  };
};

// The thread block's part of the frame.
struct Area {
  int channel;
  Size blocks;    // in the plane
  int left, top;  // the first block that is filtered, which is -1 at the plane's edge

  // Positions here count from the first block whose spectrum is needed.
  [[nodiscard]] __device__ int outer_x(int x) const {
    return clamp(left - kNeighbourStep + x, 0, blocks.width - 1);
  }
  [[nodiscard]] __device__ int outer_y(int y) const {
    return clamp(top - kNeighbourStep + y, 0, blocks.height - 1);
  }
};

// Calls visit(x, y) for each position, from all the threads in turn.
template <int kAcross, int kDown, typename Visit>
__device__ void share_out(Visit visit) {
#pragma unroll
  for (int first = 0; first < kAcross * kDown; first += kThreads) {
    const unsigned i = first + threadIdx.x;
    if (i < kAcross * kDown) visit(i % kAcross, i / kAcross);
  }
}

__device__ void model_blocks(const MergeInput& in, const Area& area, Shared& shared) {
  share_out<kOuterWidth, kOuterHeight>([&](int column, int row) {
    const int x = area.outer_x(column);
    const int y = area.outer_y(row);
    const float level = in.levels.at_block(area.channel, x, y).merge;
    shared.inverse_levels[row][column] = __float2half2_rn(1 / level);
    shared.brightnesses[row][column] = whitened_brightness(in, x, y, area.channel, level);
  });
  __syncthreads();
  share_out<kWidth, kHeight>([&](int column, int row) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < kNeighbours; i++)
      sum += shared.brightnesses[row + i / 3 * kNeighbourStep][column + i % 3 * kNeighbourStep];
    const int x = area.outer_x(column + kNeighbourStep);
    const int y = area.outer_y(row + kNeighbourStep);
    const BlockPrior prior(in, x, y, area.channel, in.levels.at_block(area.channel, x, y),
                           sum / kNeighbours);
    shared.models[row][column] = prior.model();
    shared.gains[row][column].decorrelation = prior.decorrelation();
  });
}

// Multiplies two blocks by a matrix on both sides, and transposes them.
__device__ HalfPair transform(half2 matrix, half2 first, half2 second) {
  return mma_m16n8k8(mma_m16n8k16({matrix, {}}, first, {{}, matrix}, second), matrix);
}

// One warp's grid of blocks. Lane 4 r + c has columns 2 c and 2 c + 1 of row r of each.
class GridFilter {
 public:
  __device__ GridFilter(const MergeInput& in, const Area& area, Shared& shared)
      : area_(area), shared_(shared), residual_(in.residual.tiles[area.channel]) {
    const int row = lane_ / 4;
    const int column = lane_ % 4 * 2;
    const auto basis = [](int frequency, int sample) {
      return frequency == 0 ? cosine(0, 0) : cospif(frequency * (2 * sample + 1) / 16.0F) / 2;
    };
    forward_ = __floats2half2_rn(basis(row, column), basis(row, column + 1));
    inverse_ = __floats2half2_rn(basis(column, row), basis(column + 1, row));
    // Spectra are transposed.
    const NoiseProfile& profile = in.noise.profiles[area.channel];
    const float2 sqrt_psd{profile.sqrt_psd[column * kBlock + row],
                          profile.sqrt_psd[(column + 1) * kBlock + row]};
    const float scale = kWhitenedScale / profile.sigma;
    whitening_ = __floats2half2_rn(scale / sqrt_psd.x, scale / sqrt_psd.y);
    constexpr float kShare = kGainSteps / kBlockSize;
    gain_weights_ = {squared(sqrt_psd.x) * kShare, squared(sqrt_psd.y) * kShare};
  }

  __device__ void run() const {
    Row own = transform_row(0);
    half2 above[kColumns];
#pragma unroll
    for (int i = 0; i < kColumns; i++) above[i] = own.power_across(i);
    own = transform_row(1);
#pragma unroll 1
    for (int row = 0; row < kRows; row++) {
      if (area_.top + first_y_ + row * kNeighbourStep >= area_.blocks.height) break;
      const Row below = transform_row(row + 2);
#pragma unroll
      for (int i = 0; i < kColumns; i += 2) {
        const auto capped = [](half2 power) { return __hmin2(power, __float2half2_rn(kMaxPower)); };
        // A matrix of ones gives every lane the sum of a block.
        const HalfPair powers =
            transform(__float2half2_rn(1), capped(own.powers[i + 1]), capped(own.powers[i + 2]));
        half2 filtered[2];
#pragma unroll
        for (int j = 0; j < 2; j++) {
          const half2 across = own.power_across(i + j);
          filtered[j] =
              filter(i + j, row, own.spectra[i + j + 1], j == 0 ? powers.top : powers.bottom,
                     above[i + j] + across + below.power_across(i + j));
          above[i + j] = across;
        }
        const HalfPair corrections = transform(inverse_, filtered[0], filtered[1]);
        store(i, row, corrections.top);
        store(i + 1, row, corrections.bottom);
      }
      own = below;
    }
  }

 private:
  // It has one more block at each end.
  struct Row {
    half2 spectra[kColumns + 2], powers[kColumns + 2];

    [[nodiscard]] __device__ half2 power_across(int column) const {
      return powers[column] + powers[column + 1] + powers[column + 2];
    }
  };

  [[nodiscard]] __device__ Row transform_row(int index) const {
    const int y = first_y_ + index * kNeighbourStep;
    const uint32_t* words = &residual_.at(lane_ % 4 / 2, area_.outer_y(y) + lane_ / 16)
                                 .pairs[lane_ / 4 % kTile * 2 + lane_ % 2];
    const auto load = [&](int i) {
      const unsigned x = area_.outer_x(first_x_ + i * kNeighbourStep);
      return from_bits(__ldg(words + x * (sizeof(HalfTile) / sizeof(uint32_t))));
    };
    Row row;
#pragma unroll
    for (int i = 0; i < kColumns + 2; i += 2) {
      const HalfPair spectra = transform(forward_, load(i), load(i + 1));
      row.spectra[i] = spectra.top;
      row.spectra[i + 1] = spectra.bottom;
    }
#pragma unroll
    for (int i = 0; i < kColumns + 2; i++) {
      const half2 whitened =
          row.spectra[i] * whitening_ * shared_.inverse_levels[y][first_x_ + i * kNeighbourStep];
      row.powers[i] = whitened * whitened;
    }
    return row;
  }

  // Returns the block's spectrum times 1 - K. `power` is its mean whitened power, and `around` is
  // the sum of its neighbourhood's powers at each frequency.
  __device__ half2 filter(int column, int row, half2 spectrum, half2 power, half2 around) const {
    const int x = first_x_ + column * kNeighbourStep;
    const int y = first_y_ + row * kNeighbourStep;
    const BlockModel model = shared_.models[y][x];
    const float variance = model.shared_variance(__low2float(power));

    const auto one_minus_gain = [&](half sum, float more) {
      constexpr float kToMean = 1 / (kWhitenedScale * kWhitenedScale * kNeighbours);
      const float excess = fmaxf(__half2float(sum) * kToMean - model.frequency_margin, 0);
      return 1 / (excess * tuning::kFrequencyWeight + more);
    };
    const float low =
        one_minus_gain(around.x, variance + (lane_ == 0 ? model.brightness_noise : 0));
    const float high = one_minus_gain(around.y, variance);

    // Adding this leaves a float's nearest integer in its low bits.
    constexpr float kIntegerBias = 3 << 22;
    const float2 weighted{low * gain_weights_.x, high * gain_weights_.y};
    const uint32_t terms =
        __byte_perm(__float_as_int(weighted.x + weighted.y + kIntegerBias),
                    __float_as_int(weighted.x * low + weighted.y * high + kIntegerBias), 0x5410);
    const int sums = warp_sum(terms);
    if (lane_ == 0) reinterpret_cast<int&>(shared_.gains[y][x]) = sums;
    return spectrum * __floats2half2_rn(low, high);
  }

  __device__ void store(int column, int row, half2 correction) const {
    const int quarter = lane_ / 16 * 2 + lane_ % 4 / 2;
    const int block =
        (first_y_ + row * kNeighbourStep) * kWidth + first_x_ + column * kNeighbourStep;
    auto* part = reinterpret_cast<half2*>(&shared_.corrections[quarter * 2 + lane_ / 8 % 2][block]);
    part[lane_ / 4 % 2 * 2 + lane_ % 2] = correction;
  }

  const Area& area_;
  Shared& shared_;
  const Table<HalfTile> residual_;
  const unsigned lane_ = threadIdx.x % kWarpSize;
  const int first_x_ = threadIdx.x / kWarpSize % kNeighbourStep;
  const int first_y_ = threadIdx.x / kWarpSize / kNeighbourStep;
  half2 forward_, inverse_, whitening_;
  float2 gain_weights_;
};

// Blends the corrections of the four blocks that overlap a tile, and subtracts them from the input.
//
// A correction is the residual times 1 - K. For block (x - left, y - above), gain(left, above) is
// its BlockGain, and correction(left, above) is its correction within this tile.
template <typename Sample, typename Correction, typename Gain>
__device__ void update_tile(const MergeInput& in, int x, int y, int channel, float continuity,
                            Correction correction, Gain gain, const RunningMean& out) {
  const Tile samples = load_tile<Sample>(in.input[channel], x, y);
  Tile sum{};
  float variance = 1;
  if (continuity > 0) {
    const Size blocks = in.blocks(channel);
    const F32x4 own_across = own_block_weights(x, blocks.width);
    const F32x4 own_down = own_block_weights(y, blocks.height);
    const float prior = max(in.prediction.priors[channel].at(x, y).variance, kMinVariance);
    variance = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const int left = i % 2;
      const int above = i / 2;
      if (x < left || y < above || x - left >= blocks.width || y - above >= blocks.height) continue;
      const F32x4 across = left == 0 ? own_across : own_across * -1.0F + 1.0F;
      const F32x4 down = above == 0 ? own_down : own_down * -1.0F + 1.0F;
      const Tile part = correction(left, above);
#pragma unroll
      for (int row = 0; row < kTile; row++)
        sum.rows[row] = sum.rows[row] + part.rows[row] * across * down[row];
      variance += sum_lanes(across) * sum_lanes(down) / (kTile * kTile) *
                  gain(left, above).posterior_variance(prior, continuity);
    }
  }
  store_tile<Sample>(out.mean[channel], x, y, samples + sum * -continuity);
  out.variances[channel].at(x, y) = clamp(variance, 0.0F, 1.0F);
}

template <typename Sample>
__device__ void update_tiles(const MergeInput& in, const Area& area, float continuity,
                             const Shared& shared, const RunningMean& out) {
  share_out<kWidth, kTilesDown>([&](int column, int row) {
    const int x = area.left + 1 + column;
    const int y = area.top + 1 + row;
    if (column == kTilesAcross || x > area.blocks.width || y > area.blocks.height) return;
    const auto correction = [&](int left, int above) {
      Tile tile;
#pragma unroll
      for (int half = 0; half < 2; half++) {
        const uint4 words = shared.corrections[(above * 2 + left) * 2 + half]
                                              [(row + 1 - above) * kWidth + column + 1 - left];
        const auto samples = [](uint32_t first, uint32_t second) {
          const float2 a = __half22float2(from_bits(first));
          const float2 b = __half22float2(from_bits(second));
          return F32x4{a.x, a.y, b.x, b.y};
        };
        tile.rows[2 * half] = samples(words.x, words.y);
        tile.rows[2 * half + 1] = samples(words.z, words.w);
      }
      return tile;
    };
    const auto gain = [&](int left, int above) {
      const Shared::Gain own = shared.gains[row + 1 - above][column + 1 - left];
      return BlockGain{own.one_minus_gain / kGainSteps, own.squared / kGainSteps,
                       own.decorrelation};
    };
    update_tile<Sample>(in, x, y, area.channel, continuity, correction, gain, out);
  });
}

HOST_DEVICE Size areas_in(const Table<float>& tiles) {
  return {ceil_div(tiles.width, kTilesAcross), ceil_div(tiles.height, kTilesDown)};
}

// The channels' areas lie one below another in the grid.
__global__ __launch_bounds__(kThreads, kHasLargeSharedMemory ? 6 : 2) void merge_kernel(
    const __grid_constant__ MergeInput in, const __grid_constant__ RunningMean out) {
  __shared__ Shared shared;
  int channel = 0;
  int row = blockIdx.y;
  for (; row >= areas_in(out.variances[channel]).height; channel++)
    row -= areas_in(out.variances[channel]).height;
  const Area area{channel, in.blocks(channel), static_cast<int>(blockIdx.x) * kTilesAcross - 1,
                  row * kTilesDown - 1};

  await_previous_kernel();
  if (area.left >= area.blocks.width) return;
  const float continuity = in.continuity(channel);
  if (continuity > 0) {
    model_blocks(in, area, shared);
    const GridFilter filter(in, area, shared);
    __syncthreads();
    filter.run();
    __syncthreads();
  }
  with_sample_type(in.input[0], [&]<typename Sample>(Sample) {
    update_tiles<Sample>(in, area, continuity, shared, out);
  });
}

}  // namespace

void merge(const Queue& queue, const MergeInput& in, const RunningMean& out) {
  dim3 grid(areas_in(out.variances[0]).width, 0);
  for (const Table<float>& tiles : out.variances) grid.y += areas_in(tiles).height;
  launch(queue, merge_kernel, grid, kThreads, 0, in, out);
}

}  // namespace cudafilters::denoise::temporal::cuda
