// The pyramid that motion is estimated on: the brightness of both frames, in bytes, halved in size
// from level to level.
#pragma once

#include "kernels/denoise/convert/samples.h"
#include "kernels/denoise/temporal/motion.h"
#include "kernels/denoise/tile.h"

namespace cudafilters::denoise::temporal {

// Runs for each four bytes of a row, margins included. The finest level comes from `in` and
// `previous_luma`, and every other from the one before it.
struct BuildPyramid {
  Image in;
  ChannelPlane previous_luma;
  PyramidLevel finer;  // empty for the finest level
  // Output.
  PyramidLevel level;

  HOST_DEVICE static unsigned halved(const Table<uint8_t>& bytes, int x, int y) {
    const uint8_t* top = &bytes.at(2 * x + PyramidLevel::kMargin, 2 * y + PyramidLevel::kMargin);
    return (top[0] + top[1] + top[bytes.width] + top[bytes.width + 1] + 2) / 4;
  }
  [[nodiscard]] HOST_DEVICE unsigned byte_of(float centred) const {
    return static_cast<int>(clamp(brightness_of(centred, in.colour) + 0.5F, 0.0F, 255.0F));
  }

  template <typename Word>
  HOST_DEVICE static Word load_aligned(const uint8_t* bytes) {
#ifdef __CUDACC__
    // nvcc would compile a memcpy to single bytes.
    return *reinterpret_cast<const Word*>(bytes);
#else
    Word word;
    memcpy(&word, bytes, sizeof(word));
    return word;
#endif
  }

  // The four sums are the 16-bit parts of one number.
  HOST_DEVICE static uint32_t four_halved(const Table<uint8_t>& bytes, int x, int y) {
    constexpr uint64_t kEachPart = 0x0001'0001'0001'0001;
    constexpr uint64_t kLowBytes = 0xff * kEachPart;
    uint64_t sums = 2 * kEachPart;
    for (int row = 2 * y; row < 2 * y + 2; row++) {
      const auto pairs = load_aligned<uint64_t>(
          &bytes.at(2 * x + PyramidLevel::kMargin, row + PyramidLevel::kMargin));
      sums += (pairs & kLowBytes) + (pairs >> 8 & kLowBytes);
    }
    uint64_t means = sums >> 2 & kLowBytes;
    means |= means >> 8;
    return (means & 0xffff) | (means >> 16 & 0xffff0000);
  }

  [[nodiscard]] HOST_DEVICE uint32_t four_bytes_of(F32x4 centred) const {
    return packed_bytes(min_lanes(max_lanes(brightness_of(centred, in.colour) + 0.5F, 0), 255));
  }

  // Each frame's four bytes from (x, y) on, which lie inside the picture.
  template <typename Sample>
  [[nodiscard]] HOST_DEVICE std::array<uint32_t, 2> inner_words(int x, int y) const {
    if (finer.width > 0)
      return {four_halved(finer.current, x, y), four_halved(finer.previous, x, y)};
    const uint32_t previous = four_bytes_of(load_quad(previous_luma.as<Sample>().at(x, y)));
    const uint8_t* samples = &in.planes[0].at(x, y);
    if (in.colour != Colour::kRgb && in.planes[0].step == 1 &&
        reinterpret_cast<uintptr_t>(samples) % 4 == 0)
      return {load_aligned<uint32_t>(samples), previous};
    const F32x4 current =
        convert::with_channel<F32x4>(in, 0, 0, [&](auto read) { return read(x, y); });
    return {four_bytes_of(current), previous};
  }

  HOST_DEVICE void store(int word, int row, uint32_t current, uint32_t previous) const {
    reinterpret_cast<uint32_t&>(level.current.at(4 * word, row)) = current;
    reinterpret_cast<uint32_t&>(level.previous.at(4 * word, row)) = previous;
  }

  template <typename Sample>
  HOST_DEVICE void build(int word, int row) const {
    const int left = 4 * word - PyramidLevel::kMargin;
    const int y = clamp(row - PyramidLevel::kMargin, 0, level.height - 1);
    if (left >= 0 && left + 4 <= level.width) {
      const auto [current, previous] = inner_words<Sample>(left, y);
      return store(word, row, current, previous);
    }
    const auto word_of = [&](auto byte_at) {
      uint32_t bytes = 0;
      UNROLL
      for (int i = 0; i < 4; i++) bytes |= byte_at(clamp(left + i, 0, level.width - 1)) << 8 * i;
      return bytes;
    };
    uint32_t current = 0;
    uint32_t previous = 0;
    if (finer.width > 0) {
      current = word_of([&](int x) { return halved(finer.current, x, y); });
      previous = word_of([&](int x) { return halved(finer.previous, x, y); });
    } else {
      previous =
          word_of([&](int x) { return byte_of(load_sample(previous_luma.as<Sample>().at(x, y))); });
      current = convert::with_channel(
          in, 0, 0, [&](auto read) { return word_of([&](int x) { return byte_of(read(x, y)); }); });
    }
    store(word, row, current, previous);
  }

  HOST_DEVICE void operator()(int word, int row, int /*z*/) const {
    with_sample_type(previous_luma, [&]<typename Sample>(Sample) { build<Sample>(word, row); });
  }
};

}  // namespace cudafilters::denoise::temporal
