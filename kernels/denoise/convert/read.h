// From an image to planes, a tile at a time.
#pragma once

#include "kernels/denoise/convert/byte_tile.h"
#include "kernels/denoise/tile.h"

namespace cudafilters::denoise::convert {

// The image is mirrored past its edges. `sigma` decides the overshoot of clipped samples.
HOST_DEVICE inline Tile read_tile(const Image& in, int x, int y, int channel, float sigma) {
  const Plane& plane = in.planes[channel];
#ifdef __CUDA_ARCH__
  if (in.colour != Colour::kRgb && ByteTile::suits(plane, in.sample, x, y)) {
    const ByteTile bytes(plane, x, y);
    const Centring centring({}, sigma);
    Tile tile;
    UNROLL
    for (int i = 0; i < kTile * kTile; i++)
      tile.rows[i / kTile][i % kTile] = centring.centred(bytes.level(i % kTile, i / kTile));
    return tile;
  }
#elif !defined(__CUDACC__)
  if ((x + 1) * kTile <= plane.width && (y + 1) * kTile <= plane.height) {
    return with_channel<F32x4>(in, channel, sigma, [&](auto read) {
      Tile tile;
      UNROLL
      for (int row = 0; row < kTile; row++) tile.rows[row] = read(x * kTile, y * kTile + row);
      return tile;
    });
  }
#endif
  int columns[kTile];
  int rows[kTile];
  UNROLL
  for (int i = 0; i < kTile; i++) {
    columns[i] = mirrored(x * kTile + i, plane.width);
    rows[i] = mirrored(y * kTile + i, plane.height);
  }
  return with_channel(in, channel, sigma, [&](auto read) {
    Tile tile;
    UNROLL
    for (int row = 0; row < kTile; row++) {
      tile.rows[row] = F32x4{read(columns[0], rows[row]), read(columns[1], rows[row]),
                             read(columns[2], rows[row]), read(columns[3], rows[row])};
    }
    return tile;
  });
}

// Runs for each tile of each channel.
struct ReadImage {
  Image in;
  const float* sigmas;
  // Output.
  Planes planes;

  HOST_DEVICE void operator()(int x, int y, int channel) const {
    if (!has_tile(planes[channel], x, y)) return;
    const float sigma = sigmas[noise_channel(in, channel)];
    const Tile tile = read_tile(in, x, y, channel, sigma);
    with_sample_type(planes[0], [&]<typename Sample>(Sample) {
      store_tile<Sample>(planes[channel], x, y, tile);
    });
  }
};

}  // namespace cudafilters::denoise::convert
