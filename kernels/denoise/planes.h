// A frame as the stages pass it on: one plane of samples for each channel.
//
// The channels are Y, U and V, or for RGB those of an opponent colour space, with the grey axis in
// luma's place. Values are in 8-bit levels at any depth, centred on zero.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/core/image.h"
#include "kernels/core/table.h"

namespace cudafilters::denoise {

constexpr int kMaxChannels = 3;
template <typename T>
using PerChannel = std::array<T, kMaxChannels>;
using FloatTables = PerChannel<Table<float>>;

// A sample in 16-bit fixed point, from -512 to 512 levels. Cleared memory holds -512.
struct Fixed {
  static constexpr float kStep = 1.0F / 64;
  static constexpr int kZero = 1 << 15;

  uint16_t bits;
};

// A GPU spends much of a frame moving planes, so it keeps those of 8-bit grey and YUV in fixed
// point. Deeper images may have noise of only a few such steps, and rounding RGB's channels would
// change which blocks match. Those keep floats, as the CPU always does.
struct ChannelPlane {
  void* data = nullptr;
  int width = 0;
  int height = 0;
  bool is_fixed = false;

  // `Sample` is Fixed or float, whichever the plane holds.
  template <typename Sample>
  [[nodiscard]] HOST_DEVICE Table<Sample> as() const {
    return {static_cast<Sample*>(data), width, height};
  }
};
// The planes of one denoiser all hold the same type.
using Planes = PerChannel<ChannelPlane>;

template <typename Sample>
HOST_DEVICE ChannelPlane plane_of(const Table<Sample>& samples) {
  return {samples.data, samples.width, samples.height, std::is_same_v<Sample, Fixed>};
}

// Returns use(Sample{}), for the type that the plane holds. Kernels choose once, because choosing
// at each load would keep a GPU from having several in flight.
template <typename Use>
HOST_DEVICE auto with_sample_type([[maybe_unused]] const ChannelPlane& plane, Use use) {
#ifdef __CUDA_ARCH__
  if (plane.is_fixed) return use(Fixed{});
#endif
  return use(float{});
}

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
