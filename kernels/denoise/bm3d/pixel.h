// Between a picture's bytes and the channels that are filtered.
#pragma once

#include <cmath>

#include "kernels/denoise/bm3d/plan.h"
#include "kernels/denoise/denoise.h"

namespace cudafilters::denoise {

constexpr int kMidLevel = 128;
constexpr float kMaxOvershoot = 64;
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

// Channels are in 8-bit levels, centred on zero. A deeper format has this many steps in each.
HOST_DEVICE inline float steps_per_level(SampleFormat sample) {
  return static_cast<float>(1 << (sample.bits - 8));
}

// A 10-bit sample in 16 may have stray bits above.
HOST_DEVICE inline int load_level(const uint8_t* at, SampleFormat sample) {
  return min(sample.load(at), sample.highest());
}

// A sample at either end of the range has most likely been clipped, and putting half a sigma
// back keeps strong noise from greying the shadows and highlights.
class Levels {
 public:
  HOST_DEVICE Levels(SampleFormat sample, float sigma)
      : highest_(sample.highest()),
        step_(1 / steps_per_level(sample)),
        overshoot_(min(sigma / 2, kMaxOvershoot)) {}

  [[nodiscard]] HOST_DEVICE float overshoot(int level) const {
    return (level == highest_ ? overshoot_ : 0) - (level == 0 ? overshoot_ : 0);
  }
  [[nodiscard]] HOST_DEVICE float centred(int level) const {
    return static_cast<float>(level) * step_ + (overshoot(level) - kMidLevel);
  }

 private:
  int highest_;
  float step_, overshoot_;
};

// The channel whose noise level goes for a component of the picture.
HOST_DEVICE inline int noise_channel(const Image& image, int component) {
  return image.colour == Colour::kRgb ? 0 : component;
}

template <typename Value>
HOST_DEVICE Value opponent(int channel, Value r, Value g, Value b) {
  if (channel == 0) return (r + g + b) * kInvSqrt3;
  if (channel == 1) return (r - b) * kInvSqrt2;
  return (r - g * 2.0F + b) * kInvSqrt6;
}

// R, G or B of a difference in opponent space.
HOST_DEVICE inline float primary(int component, float grey, float red_blue, float magenta) {
  if (component == 1) return grey * kInvSqrt3 - 2 * kInvSqrt6 * magenta;
  return grey * kInvSqrt3 + kInvSqrt6 * magenta +
         (component == 0 ? kInvSqrt2 : -kInvSqrt2) * red_blue;
}

// Returns use(sample), which is compiled apart for bytes. A choice made for each sample would keep
// a GPU from having their loads in flight together.
template <typename Use>
HOST_DEVICE auto with_depth(SampleFormat sample, Use use) {
  return sample.bytes() == 1 ? use(SampleFormat{}) : use(sample);
}

// Likewise returns use(read), where read(x, y) is a sample of the channel as Levels centres it.
template <typename Use>
HOST_DEVICE auto with_channel(const Image& image, int channel, float sigma, Use use) {
  const auto component = [&](SampleFormat sample, int i, int x, int y) {
    return Levels(sample, sigma).centred(load_level(&image.planes[i].at(x, y), sample));
  };
  if (image.colour == Colour::kRgb) {
    return use([&](int x, int y) {
      return opponent(channel, component({}, 0, x, y), component({}, 1, x, y),
                      component({}, 2, x, y));
    });
  }
  return with_depth(image.sample, [&](SampleFormat sample) {
    return use([&](int x, int y) { return component(sample, channel, x, y); });
  });
}

// What blocks are matched on: the mean of `count` levels, in 7 bits.
HOST_DEVICE inline int16_t guide_sample(unsigned sum, unsigned count, SampleFormat sample) {
  const unsigned half_level = sum / (2 * count) >> (sample.bits - 8);
  return static_cast<int16_t>(static_cast<int>(half_level) - kGuideMagnitude);
}

// The same, from an estimate of the first channel.
HOST_DEVICE inline int16_t guide_of_estimate(float estimate, Colour colour) {
  const float half_level = floorf(estimate * (colour == Colour::kRgb ? kInvSqrt3 : 1) / 2);
  return static_cast<int16_t>(clamp<float>(half_level, -kGuideMagnitude, kGuideMagnitude - 1));
}

// Turns a component's level and the noise removed from it into what the view shows.
class Presenter {
 public:
  HOST_DEVICE Presenter(const Image& image, SampleFormat sample, int component, View view,
                        float sigma)
      : sample_(sample), levels_(sample, sigma), shows_noise_(view == View::kNoise) {
    const int subsampling = component == 0 ? 1 : 1 << image.chroma_shift_x;
    if (view == View::kSplit) first_column_ = ceil_div(image.planes[0].width / 2, subsampling);
  }

  [[nodiscard]] HOST_DEVICE int result(int before, float noise) const {
    const float steps = (noise - levels_.overshoot(before)) * steps_per_level(sample_);
    return clamp(before - static_cast<int>(rintf(steps)), 0, sample_.highest());
  }

  [[nodiscard]] HOST_DEVICE int view(int x, int before, int result) const {
    const int mid = 1 << (sample_.bits - 1);
    if (shows_noise_) return clamp(mid + before - result, 0, sample_.highest());
    return x < first_column_ ? before : result;
  }

  // Whether view() is sure to be the result.
  [[nodiscard]] HOST_DEVICE bool shows_result() const {
    return !shows_noise_ && first_column_ == 0;
  }

 private:
  SampleFormat sample_;
  Levels levels_;
  bool shows_noise_;
  int first_column_ = 0;
};

}  // namespace cudafilters::denoise
