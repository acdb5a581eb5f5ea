#include "kernels/blur/filter.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cudafilters::blur {
namespace {

using Form = AxisSpec::Form;

// Above this sigma, in a surface's pixels, resampling is cheaper than the direct filter.
constexpr double kMaxDirectSigma = 4;

struct Resampling {
  double sigma_per_step;  // aliasing moves a weight by 2 exp(-(pi * this)^2 / 2) of itself
  double reach;           // where the taps end, in their own sigmas
};
// These are derived from the error that they allow at full contrast, in 8 and in 16 bits. Aliasing
// stays below a quarter of a level, and the tails that are cut off weigh about 0.04 of a level.
constexpr Resampling kShallowResampling{1.25, 3.8};
constexpr Resampling kDeepResampling{1.7, 5};
static_assert(kMaxDirectSigma / kDeepResampling.sigma_per_step >= 2);

// A kernel spans this many sigmas, as in OpenCV's GaussianBlur for 8-bit and for deeper samples.
// A wider span cuts less off the Gaussian's tails.
constexpr int kIntegerSpan = 6;
constexpr int kRealSpan = 8;
// A sharpening kernel's radius is this many sigmas, as in GStreamer's gaussianblur.
constexpr double kSharpeningReach = 2.5;
// Given only a kernel size, OpenCV's getGaussianKernel takes sigma from this line.
constexpr double kSigmaPerTap = 0.15;
constexpr double kSigmaAtNoTaps = 0.35;

// Rounds as OpenCV does, for a kernel that spans `span` sigmas.
int radius_for(double sigma, int span) { return static_cast<int>(std::rint(span * sigma + 1)) / 2; }

// Specifies one axis for 8-bit luma. specify_filter() then adapts it to the surface.
AxisSpec specify_axis(double sigma, int kernel_size) {
  if (sigma < 0) {
    // GStreamer's gaussianblur holds sigma in single precision, which can change the radius.
    const double size = -static_cast<float>(sigma);
    const int radius =
        kernel_size > 0 ? kernel_size / 2 : static_cast<int>(std::ceil(kSharpeningReach * size));
    return {Form::kSharpening, size, radius};
  }
  return {Form::kReal, sigma, kernel_size > 0 ? kernel_size / 2 : radius_for(sigma, kIntegerSpan)};
}

double gaussian(double sigma, int offset) {
  // Dividing first lets the smallest sigmas give 0 and not NaN.
  return offset == 0 ? 1 : std::exp(-0.5 * std::pow(offset / sigma, 2));
}

void make_direct_taps(const AxisSpec& spec, std::vector<float>& taps) {
  // OpenCV's kernels for sigma 0, from the centre outwards.
  static constexpr int kTables[][5] = {
      {256}, {128, 64}, {96, 64, 16}, {72, 56, 28, 8}, {60, 51, 30, 13, 4}};
  const int radius = spec.radius;
  const bool is_tabled = spec.sigma == 0 && radius < static_cast<int>(std::size(kTables));
  const double sigma =
      spec.sigma > 0 ? spec.sigma : kSigmaPerTap * (2 * radius + 1) + kSigmaAtNoTaps;
  const auto shape = [&](int offset) {
    return is_tabled ? kTables[radius][offset] : gaussian(sigma, offset);
  };
  double sum = shape(0);
  for (int offset = 1; offset <= radius; offset++) sum += 2 * shape(offset);

  taps.resize(2 * radius + 1);
  double centre = 1;
  double carry = 0;
  for (int offset = radius; offset > 0; offset--) {
    double weight = shape(offset) / sum;
    if (spec.form == Form::kInteger) {
      const double wanted = weight * kUnit + carry;
      carry = wanted - std::rint(wanted);
      weight = std::rint(wanted) / kUnit;
    }
    if (spec.form == Form::kSharpening) weight = -weight;
    taps[radius - offset] = taps[radius + offset] = static_cast<float>(weight);
    centre -= 2 * weight;
  }
  taps[radius] = static_cast<float>(centre);

  const auto unused =
      std::find_if(taps.begin(), taps.end(), [](float tap) { return tap != 0; }) - taps.begin();
  taps.erase(taps.end() - unused, taps.end());
  taps.erase(taps.begin(), taps.begin() + unused);
}

void make_resampling(const AxisSpec& spec, AxisFilter& filter) {
  const Resampling& resampling = spec.is_deep ? kDeepResampling : kShallowResampling;
  const double sigma = spec.sigma / std::numbers::sqrt2;
  const int radius = static_cast<int>(std::ceil(resampling.reach * sigma));
  const int step = static_cast<int>(spec.sigma / resampling.sigma_per_step);
  filter.step = step;
  filter.taps.resize(2 * radius + 1);
  // Each phase has the same sum, or a flat picture would come out rippled.
  for (int phase = 0; phase < step; phase++) {
    double sum = 0;
    for (int i = phase; i <= 2 * radius; i += step) sum += gaussian(sigma, i - radius);
    for (int i = phase; i <= 2 * radius; i += step)
      filter.taps[i] = static_cast<float>(gaussian(sigma, i - radius) / (sum * step));
  }
}

void make_axis(const AxisSpec& spec, AxisFilter& filter) {
  filter.step = 1;
  if (spec.form == Form::kResampled) return make_resampling(spec, filter);
  make_direct_taps(spec, filter.taps);
}

}  // namespace

FilterSpec specify_filter(const Params& params, SampleFormat sample, Size spacing) {
  const bool is_vertical_only = params.sigma == 0 && params.sigma_y != 0;
  const AxisSpec x = is_vertical_only ? AxisSpec{} : specify_axis(params.sigma, params.kernel_size);
  const AxisSpec y =
      specify_axis(params.sigma_y != 0 ? params.sigma_y : params.sigma, params.kernel_size);
  const auto is_short = [](const AxisSpec& axis) {
    return axis.form != Form::kSharpening && axis.radius <= kMaxExactRadius;
  };
  const bool is_deep = sample.bytes() > 1;
  const bool is_integer = !is_deep && is_short(x) && is_short(y);

  const auto for_surface = [&](AxisSpec axis, int divisor) {
    if (is_integer) {
      axis.form = Form::kInteger;
    } else if (axis.form == Form::kReal && params.kernel_size == 0) {
      axis.radius = radius_for(axis.sigma, kRealSpan);
      if (axis.sigma > kMaxDirectSigma * divisor) axis.form = Form::kResampled;
    }
    return AxisSpec{axis.form, axis.sigma / divisor, ceil_div(axis.radius, divisor), is_deep};
  };
  return {for_surface(x, spacing.width), for_surface(y, spacing.height), params.border};
}

void Filter::set(const FilterSpec& wanted) {
  if (wanted == spec) return;
  make_axis(wanted.x, x);
  make_axis(wanted.y, y);
  spec = wanted;
}

}  // namespace cudafilters::blur
