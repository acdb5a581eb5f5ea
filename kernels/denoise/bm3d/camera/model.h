// From each frame's model of the noise to a steady one, and on to what the merge and passes take.
#pragma once

#include "kernels/denoise/bm3d/camera/fit.h"

namespace cudafilters::denoise::camera {

constexpr int kModelValues = sizeof(NoiseModel) / sizeof(float);

struct ModelHistory {
  // A key frame and the one after it both differ from their last, and a median of five ignores two.
  static constexpr int kRecent = 5;

  float recent[kModelValues][kRecent];
  NoiseModel smooth;
};

// For each value of each channel's model.
struct SmoothModel {
  // With the median's delay, this follows nine tenths of a step in nine frames.
  static constexpr float kFollow = 0.3F;

  const Fit* fits;
  ModelHistory* histories;
  bool starts_afresh;

  // It is the greatest of those that fewer than half are below.
  HOST_DEVICE static float median(const float (&values)[ModelHistory::kRecent]) {
    float middle = 0;
    for (const float value : values) {
      int below = 0;
      for (const float other : values) below += other < value ? 1 : 0;
      if (2 * below < ModelHistory::kRecent) middle = max(middle, value);
    }
    return middle;
  }

  HOST_DEVICE void operator()(const Work& /*work*/, int x, int /*y*/, int index) const {
    if (fits[index].is_repeat && !starts_afresh) return;
    const float latest = reinterpret_cast<const float*>(&fits[index].model)[x];
    auto& recent = histories[index].recent[x];
    for (int i = ModelHistory::kRecent - 1; i >= 0; i--)
      recent[i] = i == 0 || starts_afresh ? latest : recent[i - 1];
    float& smooth = reinterpret_cast<float*>(&histories[index].smooth)[x];
    smooth = starts_afresh ? latest : mix(smooth, median(recent), kFollow);
  }
};

// How much of each DCT frequency's variance falls on each frequency of a basis, along one axis.
struct Leakage {
  float at[kBlock][kBlock];
};

constexpr int kCoarsePasses = 2;

// For each frequency, in each pass and then in each coarse pass. Fills `noise`.
struct ApplyModel {
  static constexpr int kTeamSize = kWholeWarp;
  static constexpr float kLeastDeviation = 1.0F / 64;
  // Blocks that overlap or match share coloured noise, so a group holds more than its spectrum.
  static constexpr float kLumaBoost = 1.3F;
  static constexpr float kChromaBoost = 1.5F;

  const ModelHistory* histories;
  float* luma_sigma;  // for the host to read
  int passes;
  Leakage leakages[kMaxPasses + kCoarsePasses];

  // A spectrum as one level and deviations from it. Without one, or with no noise, they are 1.
  class Shape {
   public:
    HOST_DEVICE explicit Shape(const float* spectrum) : spectrum_(spectrum) {
      if (spectrum == nullptr) return;
      const float power = shared_sum(kBlockSize, [&](int i) { return squared(spectrum[i]); });
      level_ = sqrtf(power / kBlockSize);
    }

    [[nodiscard]] HOST_DEVICE float level() const { return level_; }
    HOST_DEVICE float operator()(int frequency) const {
      if (spectrum_ == nullptr || level_ == 0) return 1;
      return max(spectrum_[frequency] / level_, kLeastDeviation);
    }
    [[nodiscard]] HOST_DEVICE float in_basis(const Leakage& leakage, int frequency) const {
      return sqrtf(shared_sum(kBlockSize, [&](int i) {
        return leakage.at[frequency / kBlock][i / kBlock] *
               leakage.at[frequency % kBlock][i % kBlock] * squared((*this)(i));
      }));
    }

   private:
    const float* spectrum_;
    float level_ = 0;
  };

  HOST_DEVICE static void set_sigma(NoiseSpectrum& spectrum, float sigma, SampleFormat sample) {
    spectrum.sigma = usable_sigma(sigma, sample);
    spectrum.least_deviation =
        spectrum.sigma > 0 ? max(kLeastDeviation, least_sigma(sample) / spectrum.sigma) : 1;
  }

  HOST_DEVICE static void set_levels(const Work& work, int index, const NoiseModel* model,
                                     const Shape& fine, const Shape& coarse, float colour) {
    const Channel& channel = work.channels[index];
    NoiseInUse& noise = *channel.noise;
    float peak = model != nullptr ? 0 : 1;
    for (int i = 0; model != nullptr && i < kBrightnessBins; i++) peak = max(peak, model->curve[i]);
    for (int i = 0; i < kBrightnessBins; i++)
      noise.curve[i] = model != nullptr ? model->curve[i] / peak : 1;
    noise.patchiness = model != nullptr ? model->patchiness : 0;
    const float level = model != nullptr ? fine.level() : channel.given_sigma;
    noise.sigma = usable_sigma(work.strength * peak * level, work.in.sample);
    const float boost = mix(1, index == 0 ? kLumaBoost : kChromaBoost, colour);
    set_sigma(noise.fine, noise.sigma * boost, work.in.sample);
    set_sigma(noise.coarse, work.strength * peak * coarse.level(), work.in.sample);
  }

  HOST_DEVICE void operator()(const Work& work, int frequency, int pass, int index) const {
    const Channel& channel = work.channels[index];
    const NoiseModel* model = channel.given_sigma < 0 ? &histories[index].smooth : nullptr;
    const Shape fine(model != nullptr ? model->fine : nullptr);
    const Shape coarse(model != nullptr ? model->coarse : nullptr);
    NoiseInUse& noise = *channel.noise;
    const float deviation = (pass < passes ? fine : coarse).in_basis(leakages[pass], frequency);
    only_once([&] {
      (pass < passes ? noise.fine.deviations[pass]
                     : noise.coarse.deviations[pass - passes])[frequency] = deviation;
      if (pass == 0) noise.deviations[frequency] = fine(frequency);
    });
    if (pass > 0 || frequency > 0) return;
    const float colour = colour_of(fine);
    only_once([&] {
      set_levels(work, index, model, fine, coarse, colour);
      if (index == 0) *luma_sigma = noise.sigma > 0 ? work.strength * fine.level() : 0;
    });
  }
};

}  // namespace cudafilters::denoise::camera
