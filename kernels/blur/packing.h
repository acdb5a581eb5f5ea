// Moves 4:2:2 between its packed form, such as YUY2, and a plane of luma with one of chroma.
#pragma once

#include "kernels/core/range.h"
#include "kernels/draw/surface.h"

namespace cudafilters::blur {

// Runs for each run of 16 pixels in a row. Chroma has two samples for each two pixels, so both
// planes have a byte for each pixel.
template <bool kPacks>
struct MovePacked {
  static constexpr int kRun = 16;

  draw::Surface packed_luma, packed_chroma;
  draw::Surface luma, chroma;  // their rows are aligned to kRun

  template <int kBytes>
  struct alignas(kRun) Bytes {
    uint8_t at[kBytes];
  };

  template <typename T>
  HOST_DEVICE static void move(T& packed, T& planar) {
    (kPacks ? packed : planar) = kPacks ? planar : packed;
  }

  // The bytes of `even` and `odd` alternate in `both`.
  HOST_DEVICE static void move_run(uint8_t* both, uint8_t* even, uint8_t* odd) {
    auto& packed = *reinterpret_cast<Bytes<2 * kRun>*>(both);
    auto& first = *reinterpret_cast<Bytes<kRun>*>(even);
    auto& second = *reinterpret_cast<Bytes<kRun>*>(odd);
#ifdef __CUDA_ARCH__
    auto* pairs = reinterpret_cast<uint4*>(&packed);
    auto& firsts = reinterpret_cast<uint4&>(first);
    auto& seconds = reinterpret_cast<uint4&>(second);
    const uint4 a = kPacks ? firsts : pairs[0];
    const uint4 b = kPacks ? seconds : pairs[1];
    if constexpr (kPacks) {
      const auto zip = [](uint32_t a0, uint32_t b0, uint32_t a1, uint32_t b1) {
        return uint4{__byte_perm(a0, b0, 0x5140), __byte_perm(a0, b0, 0x7362),
                     __byte_perm(a1, b1, 0x5140), __byte_perm(a1, b1, 0x7362)};
      };
      pairs[0] = zip(a.x, b.x, a.y, b.y);
      pairs[1] = zip(a.z, b.z, a.w, b.w);
    } else {
      const auto unzip = [&](unsigned bytes) {
        return uint4{__byte_perm(a.x, a.y, bytes), __byte_perm(a.z, a.w, bytes),
                     __byte_perm(b.x, b.y, bytes), __byte_perm(b.z, b.w, bytes)};
      };
      firsts = unzip(0x6420);
      seconds = unzip(0x7531);
    }
#else
    // Copies show the compiler that the three do not overlap.
    Bytes<2 * kRun> pairs = kPacks ? Bytes<2 * kRun>{} : packed;
    Bytes<kRun> firsts = kPacks ? first : Bytes<kRun>{};
    Bytes<kRun> seconds = kPacks ? second : Bytes<kRun>{};
    for (size_t i = 0; i < kRun; i++) {
      move(pairs.at[2 * i], firsts.at[i]);
      move(pairs.at[2 * i + 1], seconds.at[i]);
    }
    if constexpr (kPacks) {
      packed = pairs;
    } else {
      first = firsts;
      second = seconds;
    }
#endif
  }

  HOST_DEVICE void operator()(int run, int y, int /*z*/) const {
    const ptrdiff_t x = ptrdiff_t{run} * kRun;
    const bool is_luma_first = packed_luma.data < packed_chroma.data;
    uint8_t* packed = (is_luma_first ? packed_luma.row(y) : packed_chroma.row(y)) + 2 * x;
    if (x + kRun <= luma.width && reinterpret_cast<uintptr_t>(packed) % kRun == 0) {
      uint8_t* lumas = luma.row(y) + x;
      uint8_t* chromas = chroma.row(y) + x;
      return move_run(packed, is_luma_first ? lumas : chromas, is_luma_first ? chromas : lumas);
    }
    for (ptrdiff_t i = x; i < x + kRun; i++) {
      if (i < luma.row_samples()) move(packed_luma.row(y)[2 * i], luma.row(y)[i]);
      if (i < chroma.row_samples()) move(packed_chroma.row(y)[2 * i], chroma.row(y)[i]);
    }
  }
};

}  // namespace cudafilters::blur
