// What a preset comes to for one shape of image: the same on every back end.
#pragma once

#include <array>
#include <vector>

#include "kernels/bm3d/grid.h"
#include "kernels/bm3d/transform.h"

namespace cudafilters::bm3d {

constexpr int kMaxChannels = 3;
constexpr int kMaxLayers = 2;

// Channels of one size, which share their groups: all of them, or luma and then subsampled chroma.
struct Layer {
  int first_channel;
  int channels;
  Axis x, y;
};

enum class Pass { kThreshold, kWiener };

struct Plan {
  std::vector<Layer> layers = {};
  std::array<Transform, 2> transforms;  // by Pass
};

}  // namespace cudafilters::bm3d
