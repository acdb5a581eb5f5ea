// Between a picture's bytes and the channels that are filtered.
#pragma once

#include <cmath>

#include "kernels/bm3d/bm3d.h"
#include "kernels/bm3d/plan.h"

namespace cudafilters::bm3d {

constexpr int kMidLevel = 128;
// RGB is filtered in an orthonormal opponent space, so noise keeps its level there.
constexpr float kInvSqrt2 = 0.70710678F;
constexpr float kInvSqrt3 = 0.57735027F;
constexpr float kInvSqrt6 = 0.40824829F;

// The sample that stands at `position` when a line of `samples` is mirrored outwards.
HOST_DEVICE inline int mirrored(int position, int samples) {
  if (position < samples) return position;
  const int phase = position % (2 * samples);
  return phase < samples ? phase : 2 * samples - 1 - phase;
}

// Channels are in 8-bit levels, centred on zero.
HOST_DEVICE inline float centred(int level) { return static_cast<float>(level - kMidLevel); }

HOST_DEVICE inline float opponent(int channel, int r, int g, int b) {
  if (channel == 0) return static_cast<float>(r + g + b - 3 * kMidLevel) * kInvSqrt3;
  if (channel == 1) return static_cast<float>(r - b) * kInvSqrt2;
  return static_cast<float>(r - 2 * g + b) * kInvSqrt6;
}

// R, G or B of a difference in opponent space.
HOST_DEVICE inline float primary(int component, float grey, float red_blue, float magenta) {
  if (component == 1) return grey * kInvSqrt3 - 2 * kInvSqrt6 * magenta;
  return grey * kInvSqrt3 + kInvSqrt6 * magenta +
         (component == 0 ? kInvSqrt2 : -kInvSqrt2) * red_blue;
}

HOST_DEVICE inline float load_sample(const Image& image, int channel, int x, int y) {
  if (image.colour != Colour::kRgb) return centred(image.planes[channel].at(x, y));
  return opponent(channel, image.planes[0].at(x, y), image.planes[1].at(x, y),
                  image.planes[2].at(x, y));
}

// What blocks are matched on: the mean of `count` levels, in 7 bits.
HOST_DEVICE inline int16_t guide_sample(unsigned sum, unsigned count) {
  return static_cast<int16_t>(static_cast<int>(sum / (2 * count)) - kGuideMagnitude);
}

// Turns a component's level and the noise removed from it into what the view shows.
class Presenter {
 public:
  HOST_DEVICE Presenter(const Image& image, int component, View view)
      : shows_noise_(view == View::kNoise) {
    const int subsampling = component == 0 ? 1 : 1 << image.chroma_shift_x;
    if (view == View::kSplit) first_column_ = ceil_div(image.planes[0].width / 2, subsampling);
  }

  HOST_DEVICE uint8_t operator()(int x, int before, float noise) const {
    const int removed = x < first_column_ ? 0 : static_cast<int>(rintf(noise));
    const int after = clamped(before - removed, 0, 255);
    return shows_noise_ ? clamped(kMidLevel + before - after, 0, 255) : after;
  }

 private:
  bool shows_noise_;
  int first_column_ = 0;
};

}  // namespace cudafilters::bm3d
