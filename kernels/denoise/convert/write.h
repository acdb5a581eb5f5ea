// From planes to an image, a tile at a time.
#pragma once

#include "kernels/denoise/convert/byte_tile.h"
#include "kernels/denoise/convert/convert.h"
#include "kernels/denoise/tile.h"

namespace cudafilters::denoise::convert {

// Writes one tile of one component, the fourth of which is alpha.
struct TileWriter : Output {
  // Both write the result for a tile that lies wholly inside the plane, a row at a time.
#ifdef __CUDACC__
  __device__ static void write_rows(const ByteTile& before, const ViewRenderer& render, int x,
                                    int y, const Tile& noise, const Plane& to) {
#pragma unroll
    for (int row = 0; row < kTile; row++) {
      uint8_t* first = &to.at(x * kTile, y * kTile + row);
      const auto result = [&](int i) {
        return render.result(before.level(i, row), noise.rows[row][i]);
      };
      const uchar4 bytes = make_uchar4(result(0), result(1), result(2), result(3));
      if (to.step == 1) {
        *reinterpret_cast<uchar4*>(first) = bytes;
      } else {
        first[0] = bytes.x;
        first[2] = bytes.y;
        first[4] = bytes.z;
        first[6] = bytes.w;
      }
    }
  }
#else
  static void write_rows(const Plane& from, SampleFormat sample, const ViewRenderer& render, int x,
                         int y, const Tile& noise, const Plane& to) {
    UNROLL
    for (int row = 0; row < kTile; row++) {
      const int top = y * kTile + row;
      const F32x4 levels =
          render.result(load_levels(from, sample, x * kTile, top), noise.rows[row]);
      if (sample.bytes() == 1 && to.step == 1) {
        const uint32_t bytes = packed_bytes(levels);
        memcpy(&to.at(x * kTile, top), &bytes, sizeof(bytes));
      } else {
        for (int i = 0; i < kTile; i++)
          sample.store(&to.at(x * kTile + i, top), static_cast<int>(levels[i]));
      }
    }
  }
#endif

  HOST_DEVICE void write(int x, int y, int component, const Tile& noise) const {
    const Plane from = in.planes[component];
    const Plane to = out.planes[component];
    if (x * kTile >= to.width || y * kTile >= to.height) return;
    const bool is_alpha = component == Image::kAlpha;
    const float sigma = is_alpha ? 0 : sigmas[noise_channel(in, component)];
    // Positions past the plane's edge are clamped to it, which saves a branch for each sample.
    const auto across = [&](int i) { return min(x * kTile + i % kTile, to.width - 1); };
    const auto down = [&](int i) { return min(y * kTile + i / kTile, to.height - 1); };
    with_depth(in.sample, [&](SampleFormat sample) {
      const ViewRenderer render(in, sample, component, is_alpha ? View::kResult : view, sigma);
#ifdef __CUDA_ARCH__
      if (render.shows_result() && ByteTile::suits(from, sample, x, y) &&
          ByteTile::suits(to, sample, x, y))
        return write_rows(ByteTile(from, x, y), render, x, y, noise, to);
#elif !defined(__CUDACC__)
      if (render.shows_result() && (x + 1) * kTile <= to.width && (y + 1) * kTile <= to.height)
        return write_rows(from, sample, render, x, y, noise, to);
#endif
      // All loads come first, because the compiler must assume that a store could change the input.
      int before[kTile * kTile];
      UNROLL
      for (int i = 0; i < kTile * kTile; i++)
        before[i] = load_level(&from.at(across(i), down(i)), sample);
      // Going backwards lets an edge sample's own result overwrite those clamped to it.
      UNROLL
      for (int i = kTile * kTile - 1; i >= 0; i--) {
        const int result = render.result(before[i], noise.rows[i / kTile][i % kTile]);
        sample.store(&to.at(across(i), down(i)), render.view(across(i), before[i], result));
      }
    });
  }
};

// Runs for each tile of each component.
struct WriteImage {
  Planes noisy, clean;
  // Output.
  TileWriter writer;

  [[nodiscard]] HOST_DEVICE Tile channel_noise(int x, int y, int channel) const {
    return with_sample_type(noisy[0], [&]<typename Sample>(Sample) {
      return load_tile<Sample>(noisy[channel], x, y) - load_tile<Sample>(clean[channel], x, y);
    });
  }

  [[nodiscard]] HOST_DEVICE Tile rgb_noise(int x, int y, int component) const {
    Tile noise{};
    for (int channel = 0; channel < kMaxChannels; channel++) {
      const float share = primary(component, channel == 0, channel == 1, channel == 2);
      noise = noise + channel_noise(x, y, channel) * share;
    }
    return noise;
  }

  HOST_DEVICE void operator()(int x, int y, int component) const {
    const bool is_alpha = component == Image::kAlpha;
    if (!is_alpha && !has_tile(noisy[component], x, y)) return;
    writer.write(x, y, component,
                 is_alpha                           ? Tile{}
                 : writer.in.colour == Colour::kRgb ? rgb_noise(x, y, component)
                                                    : channel_noise(x, y, component));
  }
};

}  // namespace cudafilters::denoise::convert
