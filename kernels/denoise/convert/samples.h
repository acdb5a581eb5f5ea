// Between an image's samples and the values of its channels.
#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/core/lanes.h"
#include "kernels/denoise/denoise.h"
#include "kernels/denoise/planes.h"
#include "kernels/denoise/tuning.h"

namespace cudafilters::denoise::convert {

// Maps a position past the end of a line of `samples` to its mirror image inside the line.
HOST_DEVICE inline int mirrored(int position, int samples) {
  if (position < samples) return position;
  const int phase = position % (2 * samples);
  return phase < samples ? phase : 2 * samples - 1 - phase;
}

// A format has this many steps in one 8-bit level.
HOST_DEVICE inline float steps_per_level(SampleFormat sample) {
  return static_cast<float>(1 << (sample.bits - 8));
}

// A 10-bit or 12-bit sample in a 16-bit word may have stray bits set above it.
HOST_DEVICE inline int load_level(const uint8_t* at, SampleFormat sample) {
  return min(sample.load(at), sample.highest());
}

// The same for four samples of a row, from (x, y) on.
HOST_DEVICE inline F32x4 load_levels(const Plane& plane, SampleFormat sample, int x, int y) {
  const auto at = [&](int i) { return load_level(&plane.at(x + i, y), sample); };
#ifdef __CUDACC__
  return {static_cast<float>(at(0)), static_cast<float>(at(1)), static_cast<float>(at(2)),
          static_cast<float>(at(3))};
#else
  const uint8_t* bytes = &plane.at(x, y);
  if (sample.bytes() == 1 && plane.step == 1)
    return __builtin_convertvector(I32x4{bytes[0], bytes[1], bytes[2], bytes[3]}, F32x4);
  return __builtin_convertvector(I32x4{at(0), at(1), at(2), at(3)}, F32x4);
#endif
}

// Converts samples to centred levels. One at either end of the range has most likely been clipped,
// and is moved past the end, to where noise of this sigma would have put it.
class Centring {
 public:
  HOST_DEVICE Centring(SampleFormat sample, float sigma)
      : highest_(sample.highest()),
        step_(1 / steps_per_level(sample)),
        overshoot_(min(sigma * tuning::kOvershootPerSigma, tuning::kMaxOvershoot)) {}

  [[nodiscard]] HOST_DEVICE float overshoot(int level) const {
    return (level == highest_ ? overshoot_ : 0) - (level == 0 ? overshoot_ : 0);
  }
  [[nodiscard]] HOST_DEVICE float centred(int level) const {
    return static_cast<float>(level) * step_ + (overshoot(level) - kMidLevel);
  }

  [[nodiscard]] HOST_DEVICE F32x4 overshoot(const F32x4& levels) const {
    return (equal_lanes(levels, static_cast<float>(highest_)) - equal_lanes(levels, 0)) *
           overshoot_;
  }
  [[nodiscard]] HOST_DEVICE F32x4 centred(const F32x4& levels) const {
    constexpr float kMid = kMidLevel;
    return overshoot_ == 0 ? levels * step_ - kMid : levels * step_ + (overshoot(levels) - kMid);
  }

 private:
  int highest_;
  float step_, overshoot_;
};

// The channel whose sigma decides a component's overshoot.
HOST_DEVICE inline int noise_channel(const Image& image, int component) {
  return image.colour == Colour::kRgb ? 0 : component;
}

template <typename Value>
HOST_DEVICE Value opponent(int channel, Value r, Value g, Value b) {
  if (channel == 0) return (r + g + b) * kInvSqrt3;
  if (channel == 1) return (r - b) * kInvSqrt2;
  return (r - g * 2.0F + b) * kInvSqrt6;
}

// Converts a difference in opponent space to its R, G or B.
HOST_DEVICE inline float primary(int component, float grey, float red_blue, float magenta) {
  if (component == 1) return grey * kInvSqrt3 - 2 * kInvSqrt6 * magenta;
  return grey * kInvSqrt3 + kInvSqrt6 * magenta +
         (component == 0 ? kInvSqrt2 : -kInvSqrt2) * red_blue;
}

// Returns use(sample), with a separate copy of `use` compiled for 8-bit samples. Testing the depth
// at each sample would keep a GPU from having several loads in flight.
template <typename Use>
HOST_DEVICE auto with_depth(SampleFormat sample, Use use) {
  return sample.bytes() == 1 ? use(SampleFormat{}) : use(sample);
}

// Likewise returns use(read), where read(x, y) gives the channel's centred value at a pixel. If
// Value is F32x4, it gives those of four pixels from there on.
template <typename Value = float, typename Use>
HOST_DEVICE auto with_channel(const Image& image, int channel, float sigma, Use use) {
  const auto component = [&](SampleFormat sample, int i, int x, int y) {
    if constexpr (std::is_same_v<Value, float>) {
      return Centring(sample, sigma).centred(load_level(&image.planes[i].at(x, y), sample));
    } else {
      return Centring(sample, sigma).centred(load_levels(image.planes[i], sample, x, y));
    }
  };
  if (image.colour == Colour::kRgb && image.sample.bytes() == 1) {
    return use([&](int x, int y) {
      return opponent(channel, component({}, 0, x, y), component({}, 1, x, y),
                      component({}, 2, x, y));
    });
  }
  if (image.colour == Colour::kRgb) {
    return use([&](int x, int y) {
      // Unrolled, this would more than double a kernel's registers, for every other format too.
      Value r{};
      Value g{};
      Value b{};
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
      for (int i = 0; i < kMaxChannels; i++) {
        r = g;
        g = b;
        b = component(image.sample, i, x, y);
      }
      return opponent(channel, r, g, b);
    });
  }
  return with_depth(image.sample, [&](SampleFormat sample) {
    return use([&](int x, int y) { return component(sample, channel, x, y); });
  });
}

// Turns an input sample and the noise to be removed from it into what the view shows.
class ViewRenderer {
 public:
  HOST_DEVICE ViewRenderer(const Image& image, SampleFormat sample, int component, View view,
                           float sigma)
      : sample_(sample), centring_(sample, sigma), shows_noise_(view == View::kNoise) {
    const int subsampling = component == 0 ? 1 : 1 << image.chroma_shift_x;
    if (view == View::kSplit) first_column_ = ceil_div(image.planes[0].width / 2, subsampling);
  }

  [[nodiscard]] HOST_DEVICE int result(int before, float noise) const {
    const float steps = (noise - centring_.overshoot(before)) * steps_per_level(sample_);
    return clamp(before - static_cast<int>(rintf(steps)), 0, sample_.highest());
  }

#ifndef __CUDACC__
  [[nodiscard]] F32x4 result(F32x4 before, F32x4 noise) const {
    // Adding this leaves no bits for a fraction, so it rounds.
    constexpr float kRounder = 3 << 22;
    const F32x4 steps = (noise - centring_.overshoot(before)) * steps_per_level(sample_);
    return min_lanes(max_lanes(before - (steps + kRounder - kRounder), 0),
                     static_cast<float>(sample_.highest()));
  }
#endif

  [[nodiscard]] HOST_DEVICE int view(int x, int before, int result) const {
    const int mid = 1 << (sample_.bits - 1);
    if (shows_noise_) return clamp(mid + before - result, 0, sample_.highest());
    return x < first_column_ ? before : result;
  }

  // Whether view() always returns its `result`.
  [[nodiscard]] HOST_DEVICE bool shows_result() const {
    return !shows_noise_ && first_column_ == 0;
  }

 private:
  SampleFormat sample_;
  Centring centring_;
  bool shows_noise_;
  int first_column_ = 0;
};

}  // namespace cudafilters::denoise::convert
