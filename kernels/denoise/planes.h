// A frame as the stages pass it on: one plane of floats for each channel.
//
// The channels are Y, U and V, or for RGB those of an opponent colour space, with the grey axis in
// luma's place. Values are in 8-bit levels at any depth, centred on zero.
#pragma once

#include <array>

#include "kernels/core/image.h"
#include "kernels/core/table.h"

namespace cudafilters::denoise {

constexpr int kMaxChannels = 3;
template <typename T>
using PerChannel = std::array<T, kMaxChannels>;
using Planes = PerChannel<Table<float>>;

// Every transform is of a block of 8x8 samples.
constexpr int kBlock = 8;
constexpr int kBlockSize = kBlock * kBlock;
// A plane is a whole number of tiles of 4x4 samples. Tables with an element for each block have one
// block at each tile, so blocks overlap by half: block (x, y) is the 2x2 tiles from tile (x, y) on.
constexpr int kTile = kBlock / 2;
// Regions are 8x8 samples too, but do not overlap: region (x, y) is block (2 x, 2 y).

// How much smaller a plane is than luma, as powers of two.
struct Subsampling {
  int x = 0;
  int y = 0;
};

constexpr int kMidLevel = 128;
// The opponent space is orthonormal, so white noise has the same sigma there as in RGB.
constexpr float kInvSqrt2 = 0.70710678F;
constexpr float kInvSqrt3 = 0.57735027F;
constexpr float kInvSqrt6 = 0.40824829F;

// Converts a value of the first channel to a level from 0 to 255.
template <typename Value>
HOST_DEVICE Value brightness_of(Value centred, Colour colour) {
  return centred * (colour == Colour::kRgb ? kInvSqrt3 : 1) + static_cast<float>(kMidLevel);
}

}  // namespace cudafilters::denoise
