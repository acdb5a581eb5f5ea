// Resizes the frame to every pyramid level of a batch. A thread keeps one column's tap and walks
// down kRows rows.
#include "kernels/core/cuda/launch.cuh"
#include "kernels/hog/cuda/stages.h"

namespace cudafilters::hog::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kRows = 32;

template <int kChannels, bool kIsDeep>
__global__ void __launch_bounds__(kThreads)
    resize(const __grid_constant__ Batch batch, const __grid_constant__ Source frame,
           const Tap* __restrict__ taps) {
  const Batch::Picture& level = batch.pictures[blockIdx.z];
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const int top = blockIdx.y * kRows;
  const int bottom = min(top + kRows, level.size.height);
  await_previous_kernel();
  if (x >= level.size.width || top >= bottom) return;

  const Tap column = taps[level.first_tap + x];
  const Tap* rows = taps + level.first_tap + level.size.width;
  const unsigned left = column.first * frame.step;
  const unsigned right = column.second() * frame.step;
  const auto lerp_across = [&](int y, int channel) {
    if (kIsDeep) {
      return column.lerp(frame.eight_bits_at(column.first, y, channel),
                         frame.eight_bits_at(column.second(), y, channel));
    }
    // With 32-bit offsets this takes half as many instructions as with 64-bit ones.
    const unsigned row = y * static_cast<unsigned>(frame.strides[channel]);
    const uint8_t* samples = frame.row(0, channel);
    return column.lerp(__ldg(samples + (row + left)), __ldg(samples + (row + right)));
  };

  constexpr int kRowsInFlight = kChannels == 1 ? 8 : 2;
  uint8_t* out = const_cast<uint8_t*>(batch.first.data) +
                 (size_t{level.first_pixel} + top * level.size.width + x) * kChannels;
  for (int y = top; y < bottom; y += kRowsInFlight) {
    int sums[kRowsInFlight][kChannels];
#pragma unroll
    for (int i = 0; i < kRowsInFlight; i++) {
      const Tap row = rows[min(y + i, bottom - 1)];
#pragma unroll
      for (int channel = 0; channel < kChannels; channel++)
        sums[i][channel] =
            row.lerp(lerp_across(row.first, channel), lerp_across(row.second(), channel));
    }
#pragma unroll
    for (int i = 0; i < kRowsInFlight; i++, out += level.size.width * kChannels) {
#pragma unroll
      for (int channel = 0; channel < kChannels; channel++) {
        if (y + i < bottom) out[channel] = Tap::rounded(sums[i][channel]);
      }
    }
  }
}

}  // namespace

void resize_levels(const Queue& queue, const Batch& batch, const Source& frame, const Tap* taps) {
  constexpr int kColours = Source::kMaxChannels;
  const bool is_deep = frame.sample.bytes() > 1;
  const auto kernel = frame.channels > 1
                          ? (is_deep ? resize<kColours, true> : resize<kColours, false>)
                          : (is_deep ? resize<1, true> : resize<1, false>);
  const Size size = batch.pictures[0].size;
  launch(queue, kernel,
         dim3(ceil_div(size.width, kThreads), ceil_div(size.height, kRows), batch.count), kThreads,
         0, batch, frame, taps);
}

}  // namespace cudafilters::hog::cuda
