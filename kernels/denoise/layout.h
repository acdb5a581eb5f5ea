// The sizes of the planes for one shape of image, and buffers to match.
#pragma once

#include "kernels/core/range.h"
#include "kernels/core/workspace.h"
#include "kernels/denoise/planes.h"

namespace cudafilters::denoise {

struct Layout {
  // Planes are padded to `min_side`, and then to whole tiles.
  Layout(const Image& shape, int min_side, Backend::Kind kind)
      : colour(shape.colour),
        sample(shape.sample),
        is_fixed(kind == Backend::Kind::kCuda && sample.bytes() == 1 && colour != Colour::kRgb),
        channels(shape.planes[1].empty() ? 1 : kMaxChannels),
        picture{shape.planes[0].width, shape.planes[0].height} {
    for (int i = 0; i < channels; i++) {
      if (i > 0) subsampling[i] = {shape.chroma_shift_x, shape.chroma_shift_y};
      tiles[i] = {ceil_div(max(shape.planes[i].width, min_side), kTile),
                  ceil_div(max(shape.planes[i].height, min_side), kTile)};
    }
  }

  // Luma's tiles, for every channel. A kernel skips those that a smaller plane does not have.
  [[nodiscard]] Range all_tiles() const {
    return {tiles[0].width, tiles[0].height, channels, tiles[1].width, tiles[1].height};
  }
  [[nodiscard]] Range all_regions() const {
    return {ceil_div(tiles[0].width, 2), ceil_div(tiles[0].height, 2), channels,
            ceil_div(tiles[1].width, 2), ceil_div(tiles[1].height, 2)};
  }

  [[nodiscard]] ChannelPlane plane(Workspace::Arena& arena, int channel) const {
    const Size size{tiles[channel].width * kTile, tiles[channel].height * kTile};
    return is_fixed ? plane_of(arena.table<Fixed>(size.width, size.height))
                    : plane_of(arena.table<float>(size.width, size.height));
  }
  [[nodiscard]] Planes planes(Workspace::Arena& arena) const {
    Planes planes;
    for (int i = 0; i < channels; i++) planes[i] = plane(arena, i);
    return planes;
  }
  template <typename T>
  [[nodiscard]] PerChannel<Table<T>> per_tile(Workspace::Arena& arena) const {
    PerChannel<Table<T>> tables;
    for (int i = 0; i < channels; i++) tables[i] = arena.table<T>(tiles[i].width, tiles[i].height);
    return tables;
  }
  template <typename T>
  [[nodiscard]] PerChannel<Table<T>> per_region(Workspace::Arena& arena) const {
    PerChannel<Table<T>> tables;
    for (int i = 0; i < channels; i++)
      tables[i] = arena.table<T>(ceil_div(tiles[i].width, 2), ceil_div(tiles[i].height, 2));
    return tables;
  }
  template <typename T>
  [[nodiscard]] PerChannel<Table<T>> per_block(Workspace::Arena& arena) const {
    PerChannel<Table<T>> tables;
    for (int i = 0; i < channels; i++)
      tables[i] = arena.table<T>(tiles[i].width - 1, tiles[i].height - 1);
    return tables;
  }

  Colour colour;
  SampleFormat sample;
  bool is_fixed;  // whether the planes are in fixed point
  int channels;
  Size picture;  // luma's size without the padding
  PerChannel<Subsampling> subsampling;
  PerChannel<Size> tiles;
};

}  // namespace cudafilters::denoise
