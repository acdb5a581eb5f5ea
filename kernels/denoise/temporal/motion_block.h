// The block that a motion vector is found for, and its sum of squared differences (SSD) from
// others.
#pragma once

#include <array>
#include <cstring>

#include "kernels/core/team.h"
#include "kernels/denoise/motion_field.h"

namespace cudafilters::denoise::temporal {

constexpr int kMotionBlock = 2 * kMotionStep;

// On the GPU, each thread of a team keeps a few of its rows in registers.
template <int kTeamSize>
class MotionBlock {
 public:
  // `first` and the pitch are multiples of 8.
  HOST_DEVICE MotionBlock(const uint8_t* first, ptrdiff_t pitch) : first_(first), pitch_(pitch) {
#ifdef __CUDA_ARCH__
#pragma unroll
    for (int y = 0; y < kRows; y++) {
      const auto* pairs = reinterpret_cast<const uint2*>(first_ + (first_row() + y) * pitch);
      rows_[y] = {pairs[0].x, pairs[0].y, pairs[1].x, pairs[1].y};
    }
#elif !defined(__CUDACC__)
    pack(first_, kMotionBlock, packed_);
#endif
  }

  // Compares with the blocks at kSide x kSide neighbouring positions, of which `other` is the top
  // left.
  template <int kSide>
  HOST_DEVICE std::array<float, size_t{kSide} * kSide> ssd(const uint8_t* other) const {
    std::array<unsigned, size_t{kSide} * kSide> sums{};
#ifdef __CUDA_ARCH__
    static_assert(kSide <= 4, "one more word holds what the last block overhangs");
    constexpr int kSpan = kSide > 1 ? kWords + 1 : kWords;
    const unsigned offset = reinterpret_cast<uintptr_t>(other) % 4;
#pragma unroll
    for (int y = 0; y < kRows + kSide - 1; y++) {
      const auto* words =
          reinterpret_cast<const uint32_t*>(other - offset + (first_row() + y) * pitch_);
      uint32_t line[kWords + 1] = {};
#pragma unroll
      for (int i = 0; i < kSpan; i++) line[i] = __funnelshift_r(words[i], words[i + 1], 8 * offset);
#pragma unroll
      for (int shift = 0; shift < kSide * kSide; shift++) {
        const int row = y - shift / kSide;
        if (row < 0 || row >= kRows) continue;
#pragma unroll
        for (int i = 0; i < kWords; i++) {
          const uint32_t difference =
              __vabsdiffu4(rows_[row][i], __funnelshift_r(line[i], line[i + 1], shift % kSide * 8));
          sums[shift] = __dp4a(difference, difference, sums[shift]);
        }
      }
    }
#elif !defined(__CUDACC__)
    alignas(64) uint8_t strips[kSide][(kMotionBlock + kSide - 1) * kMotionBlock];
    for (int x = 0; x < kSide; x++) pack(other + x, kMotionBlock + kSide - 1, strips[x]);
    for (int shift = 0; shift < kSide * kSide; shift++)
      sums[shift] = one_ssd(&strips[shift % kSide][ptrdiff_t{shift / kSide} * kMotionBlock]);
#endif
    std::array<float, size_t{kSide} * kSide> totals{};
    UNROLL
    for (int shift = 0; shift < kSide * kSide; shift++)
      totals[shift] = static_cast<float>(Team<kTeamSize>::sum(sums[shift]));
    return totals;
  }

 private:
  const uint8_t* first_;
  ptrdiff_t pitch_;

#ifdef __CUDA_ARCH__
  static constexpr int kRows = kMotionBlock / kTeamSize;
  static constexpr int kWords = kMotionBlock / 4;

  __device__ static int first_row() { return Team<kTeamSize>::rank() * kRows; }

  std::array<uint32_t, kWords> rows_[kRows];
#elif !defined(__CUDACC__)
  // With no gaps between its rows, a block fills the widest vectors.
  void pack(const uint8_t* from, int rows, uint8_t* to) const {
    for (ptrdiff_t y = 0; y < rows; y++)
      memcpy(to + y * kMotionBlock, from + y * pitch_, kMotionBlock);
  }

  unsigned one_ssd(const uint8_t* other) const {
    unsigned sum = 0;
    for (int i = 0; i < kMotionBlock * kMotionBlock; i++) {
      const int difference = packed_[i] - other[i];
      sum += difference * difference;
    }
    return sum;
  }

  uint8_t packed_[kMotionBlock * kMotionBlock];
#endif
};

}  // namespace cudafilters::denoise::temporal
