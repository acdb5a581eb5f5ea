// Builds the pyramid on the CPU, in loops over whole rows, which the compiler vectorises.
#pragma once

#include <algorithm>

#include "kernels/core/range.h"
#include "kernels/denoise/temporal/pyramid.h"

namespace cudafilters::denoise::temporal::cpu {

// Runs for each row, margins included.
struct BuildPyramidRow {
  BuildPyramid kernel;

  static Range batches_of(Range words) { return {1, words.height}; }

  template <typename ByteAt>
  void fill(const Table<uint8_t>& bytes, int row, ByteAt byte_at) const {
    // The row is built in a local array. A store through uint8_t* may alias anything, which would
    // keep the loop from being vectorised.
    std::array<uint8_t, kMaxImageSide> own;
    const int width = kernel.level.width;
    for (int x = 0; x < width; x++) own[x] = static_cast<uint8_t>(byte_at(x));
    uint8_t* first = std::fill_n(bytes.row(row), PyramidLevel::kMargin, own[0]);
    std::fill(std::copy_n(own.begin(), width, first), bytes.row(row + 1), own[width - 1]);
  }

  void operator()(int /*x*/, int row, int /*z*/) const {
    const Image& in = kernel.in;
    const PyramidLevel& finer = kernel.finer;
    const PyramidLevel& level = kernel.level;
    const int y = clamp(row - PyramidLevel::kMargin, 0, level.height - 1);
    if (finer.width > 0) {
      fill(level.current, row, [&](int x) { return BuildPyramid::halved(finer.current, x, y); });
      fill(level.previous, row, [&](int x) { return BuildPyramid::halved(finer.previous, x, y); });
    } else if (in.colour != Colour::kRgb && in.planes[0].step == 1) {
      fill(level.current, row, [samples = &in.planes[0].at(0, y)](int x) { return samples[x]; });
      fill(level.previous, row,
           [&](int x) { return kernel.byte_of(kernel.previous_luma.as<float>().at(x, y)); });
    } else {
      for (int word = 0; word < level.current.width / 4; word++) kernel(word, row, 0);
    }
  }
};

}  // namespace cudafilters::denoise::temporal::cpu
