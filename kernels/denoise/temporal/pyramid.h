// The pyramid that motion is estimated on: the brightness of both frames, in bytes, halved in size
// from level to level.
#pragma once

#include "kernels/denoise/convert/samples.h"
#include "kernels/denoise/temporal/motion.h"

namespace cudafilters::denoise::temporal {

// Runs for each four bytes of a row, margins included. The finest level comes from `in` and
// `previous_luma`, and every other from the one before it.
struct BuildPyramid {
  Image in;
  Table<float> previous_luma;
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

  HOST_DEVICE void operator()(int word, int row, int /*z*/) const {
    const int y = clamp(row - PyramidLevel::kMargin, 0, level.height - 1);
    const auto word_of = [&](auto byte_at) {
      uint32_t bytes = 0;
      UNROLL
      for (int i = 0; i < 4; i++)
        bytes |= byte_at(clamp(4 * word + i - PyramidLevel::kMargin, 0, level.width - 1)) << 8 * i;
      return bytes;
    };
    uint32_t current = 0;
    uint32_t previous = 0;
    if (finer.width > 0) {
      current = word_of([&](int x) { return halved(finer.current, x, y); });
      previous = word_of([&](int x) { return halved(finer.previous, x, y); });
    } else {
      previous = word_of([&](int x) { return byte_of(previous_luma.at(x, y)); });
      current = convert::with_channel(
          in, 0, 0, [&](auto read) { return word_of([&](int x) { return byte_of(read(x, y)); }); });
    }
    reinterpret_cast<uint32_t&>(level.current.at(4 * word, row)) = current;
    reinterpret_cast<uint32_t&>(level.previous.at(4 * word, row)) = previous;
  }
};

}  // namespace cudafilters::denoise::temporal
