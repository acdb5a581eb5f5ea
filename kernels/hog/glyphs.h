// The picture of a descriptor, pixel by pixel, for both back ends.
#pragma once

#include "kernels/hog/block.h"
#include "kernels/hog/tables.h"

namespace cudafilters::hog {

struct GlyphJob {
  Params params;
  const Tables* tables;
  const float* descriptor;
  Image picture;
  int white;

  [[nodiscard]] HOST_DEVICE Size size() const {
    return {picture.planes[0].width, picture.planes[0].height};
  }

  // Each bin is drawn as a stroke at right angles to its gradients, and so along the edge. A cell
  // lies in several blocks, and shows its values from the last one that begins at or before it. The
  // picture must hold at least one block.
  [[nodiscard]] HOST_DEVICE float brightness(int x, int y) const {
    const Size blocks = params.blocks(size());
    const int column = min(x / params.stride.width, blocks.width - 1);
    const int row = min(y / params.stride.height, blocks.height - 1);
    x -= column * params.stride.width;
    y -= row * params.stride.height;
    const auto [width, height] = params.cell;
    const int u = x % width - width / 2;
    const int v = y % height - height / 2;
    const int side = min(width, height);
    if (x >= params.block_pixels().width || y >= params.block_pixels().height ||
        4 * (u * u + v * v) >= side * side) {
      return 0;
    }

    const float* values = descriptor + descriptor_layout(params, blocks).offset(column, row) +
                          cell_offset(params, x / width, y / height);
    // A stroke is at half brightness half a pixel from its axis, which makes it one pixel wide with
    // anti-aliased sides. The slope is this project's choice, and affects only the drawing.
    constexpr float kStrokePeak = 1.25F;
    constexpr float kStrokeFalloff = 1.5F;
    float maximum = 0;
    for (int bin = 0; bin < params.bins; bin++) {
      const Direction across = tables->directions[bin];
      const float distance =
          std::abs(static_cast<float>(u) * across.x + static_cast<float>(v) * across.y);
      maximum = max(maximum, values[bin] * min(kStrokePeak - kStrokeFalloff * distance, 1.0F));
    }
    // The scale makes a single straight edge through the whole block full white.
    const auto cells = static_cast<float>(params.block.width * params.block.height);
    const bool is_linear = params.variant == Variant::kSkimage && params.norm == Norm::kL1;
    return min(maximum * (is_linear ? cells : std::sqrt(cells)), 1.0F);
  }

  HOST_DEVICE void draw(int x, int y) const {
    const float share = brightness(x, y);
    if (share == 0) return;
    const SampleFormat sample = picture.sample;
    for (int i = 0; i < (picture.colour == Colour::kRgb ? 3 : 1); i++) {
      uint8_t* bytes = &picture.planes[i].at(x, y);
      int level = sample.bytes() == 1 ? bytes[0] : (bytes[0] | bytes[1] << 8) >> sample.shift;
      level += static_cast<int>(share * static_cast<float>(white - level));
      for (int k = 0; k < sample.bytes(); k++)
        bytes[k] = static_cast<uint8_t>(level << sample.shift >> 8 * k);
    }
  }
};

}  // namespace cudafilters::hog
