#include "kernels/hog/cover/light.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/hog/cover/tuning.h"

namespace cudafilters::hog::cover {
namespace {

constexpr int kSampleStep = 6;

float limited(float gain) { return clamp(gain, 1 / tuning::kMaxLightGain, tuning::kMaxLightGain); }

}  // namespace

LightMeter::LightMeter(Size thumbnail)
    : pairs_(static_cast<size_t>(ceil_div(thumbnail.width, kSampleStep)) *
             ceil_div(thumbnail.height, kSampleStep)),
      values_(pairs_.size()) {}

void LightMeter::sample(const Table<float>& background, const Table<float>& frame) {
  auto pair = pairs_.begin();
  for (int y = 0; y < frame.height; y += kSampleStep) {
    for (int x = 0; x < frame.width; x += kSampleStep)
      *pair++ = {background.at(x, y), frame.at(x, y)};
  }
}

template <typename Value>
float LightMeter::quantile(float share, Value value) {
  std::ranges::transform(pairs_, values_.begin(), value);
  const auto nth = values_.begin() + static_cast<int>(share * static_cast<float>(values_.size()));
  std::ranges::nth_element(values_, nth);
  return *nth;
}

std::optional<LightChange> LightMeter::change() {
  if (share_that_fits({}) >= tuning::kMinFitShare) return std::nullopt;
  // The quantiles give a start that people in the frame hardly move.
  const auto spread = [&](float Pair::*side) {
    return quantile(0.8F, side) - quantile(0.2F, side) + 1;
  };
  LightChange change{.gain = limited(spread(&Pair::frame) / spread(&Pair::background))};
  change.offset =
      quantile(0.5F, [&](Pair pair) { return pair.frame - change.gain * pair.background; });
  for (const float tolerance : {4.0F, 2.0F, 1.0F, 1.0F})
    change = refined(change, tolerance * tuning::kFitLevels);
  if (share_that_fits(change) < tuning::kMinFitShare) return std::nullopt;
  return change;
}

float LightMeter::noise() {
  // A quarter of normal noise lies within this many sigmas. The median would fail in a crowd.
  constexpr float kLowerQuartile = 0.3186F;
  return quantile(0.25F, [](Pair pair) { return std::abs(pair.frame - pair.background); }) /
         kLowerQuartile;
}

float LightMeter::contrast() const {
  const auto count = static_cast<float>(pairs_.size());
  float mean = 0;
  float variance = 0;
  for (const Pair pair : pairs_) mean += pair.background / count;
  for (const Pair pair : pairs_) variance += squared(pair.background - mean) / count;
  return std::sqrt(variance);
}

float LightMeter::share_that_fits(LightChange change) const {
  const auto fitting = std::ranges::count_if(pairs_, [&](Pair pair) {
    return std::abs(pair.frame - change(pair.background)) <= tuning::kFitLevels;
  });
  return static_cast<float>(fitting) / static_cast<float>(pairs_.size());
}

// One step of iteratively reweighted least squares, with the Geman-McClure loss.
LightChange LightMeter::refined(LightChange change, float tolerance) const {
  double weights = 0;
  double sum_x = 0;
  double sum_y = 0;
  double sum_xx = 0;
  double sum_xy = 0;
  for (const auto [x, y] : pairs_) {
    const double weight = squared(1 / (1 + squared((y - change(x)) / tolerance)));
    weights += weight;
    sum_x += weight * x;
    sum_y += weight * y;
    sum_xx += weight * x * x;
    sum_xy += weight * x * y;
  }
  const double mean_x = sum_x / weights;
  const double mean_y = sum_y / weights;
  // Adding 1 to both keeps the gain of a flat background at 1.
  const float gain = limited(static_cast<float>((sum_xy / weights - mean_x * mean_y + 1) /
                                                (sum_xx / weights - mean_x * mean_x + 1)));
  return {gain, static_cast<float>(mean_y - gain * mean_x)};
}

}  // namespace cudafilters::hog::cover
