// From a pixel's gradient to its vote, for both back ends.
#pragma once

#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/hog/source.h"
#include "kernels/hog/tables.h"

namespace cudafilters::hog {

template <typename Real>
struct Gradient {
  Real x, y;

  // Rounded as OpenCV rounds it, since a near tie between channels must fall the same way.
  [[nodiscard]] HOST_DEVICE Real squared_magnitude() const {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Real) == sizeof(float)) return __fadd_rn(__fmul_rn(x, x), __fmul_rn(y, y));
    return __dadd_rn(__dmul_rn(x, x), __dmul_rn(y, y));
#else
    return x * x + y * y;
#endif
  }
};

// A correctly rounded square root, even under fast math, so that near ties between channels fall as
// in OpenCV.
template <typename Real>
HOST_DEVICE Real ieee_sqrt(Real value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == sizeof(float)) return __fsqrt_rn(value);
#endif
  return std::sqrt(value);
}

// The factor that scales the source's gradients to those of 8-bit samples.
HOST_DEVICE inline float gradient_scale(const Source& source, const Params& params) {
  return params.gamma ? ieee_sqrt(source.to_eight_bits) : source.to_eight_bits;
}

template <typename Real>
HOST_DEVICE Gradient<Real> strongest_gradient(const Source& source, int x, int y, bool gamma) {
  Gradient<Real> strongest{};
  for (int channel = 0; channel < source.channels; channel++) {
    const auto at = [&](int column, int row) {
      const auto level = static_cast<Real>(source.at(mirrored(column, source.size.width),
                                                     mirrored(row, source.size.height), channel));
      return gamma ? ieee_sqrt(level) : level;
    };
    const Gradient<Real> own{at(x + 1, y) - at(x - 1, y), at(x, y + 1) - at(x, y - 1)};
    if (own.squared_magnitude() > strongest.squared_magnitude()) strongest = own;
  }
  return strongest;
}

// Returns -cot(angle), which rises with the angle through each half turn. Comparing it with the bin
// edges finds a bin without an arctangent.
template <typename Real>
HOST_DEVICE Real slope_key(Gradient<Real> gradient) {
  return gradient.y == 0 ? static_cast<Real>(-HUGE_VAL) : -gradient.x / gradient.y;
}

// The same with a correctly rounded division, even under fast math. A gradient can lie exactly on
// an edge, as at 45 degrees.
template <typename Real>
HOST_DEVICE Real exact_slope_key(Gradient<Real> gradient) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == sizeof(float))
    return gradient.y == 0 ? -HUGE_VALF : __fdiv_rn(-gradient.x, gradient.y == 0 ? 1 : gradient.y);
#endif
  return slope_key(gradient);
}

// Single precision finds the right bin for every unsigned gradient of 8-bit samples. Their square
// roots, deeper samples and signed gradients take double precision.
inline bool needs_double(const Source& source, const Params& params) {
  return params.variant == Variant::kSkimage &&
         (params.gamma || params.is_signed || source.sample.bits > 8);
}

// Finds the one bin that gets the whole vote, as in scikit-image, by a binary search of the edges.
// `edges` and `bins_from_first_half` are those of the Tables.
template <typename Real>
HOST_DEVICE int nearest_bin(Gradient<Real> gradient, const Params& params, const Real* edges,
                            int bins_from_first_half) {
  const bool is_second_half =
      params.is_signed && (gradient.y < 0 || (gradient.y == 0 && gradient.x < 0));
  const Real key = exact_slope_key(gradient);
  int passed = is_second_half ? bins_from_first_half : 0;
  const int end = is_second_half ? params.bins : bins_from_first_half;
#ifdef __CUDA_ARCH__
  const int first_step = 1 << (31 - __clz(params.bins));
#else
  const auto first_step = static_cast<int>(std::bit_floor<unsigned>(params.bins));
#endif
  // Every pixel takes the same steps, which keeps a warp together.
  for (int step = first_step; step > 0; step >>= 1) {
    const int tried = min(passed + step, end);
    passed = key >= edges[tried - 1] ? tried : passed;
  }
  return passed - 1;
}

// Returns the gradient's angle in bins, from 0 to `bins`, counted from the middle of the first bin.
// As in OpenCV, the vote is interpolated between the two bins on either side.
HOST_DEVICE inline float bin_position(Gradient<float> gradient, float bins, bool is_signed) {
  constexpr float kHalfTurn = std::numbers::pi_v<float>;
  constexpr float kTiny = 1e-30F;  // keeps a zero gradient from dividing 0 by 0
  // OpenCV approximates atan(c) by an odd polynomial with these terms, whose signs alternate. An
  // exact arctangent would split the votes slightly differently.
  constexpr float kAtan1 = 0.9997878413F;
  constexpr float kAtan3 = 0.3258083975F;
  constexpr float kAtan5 = 0.1555786518F;
  constexpr float kAtan7 = 0.0443265555F;
  const float x = std::abs(gradient.x);
  const float y = std::abs(gradient.y);
  const float c = min(x, y) / (max(x, y) + kTiny);
  const float c2 = c * c;
  float angle = c * (kAtan1 + c2 * (-kAtan3 + c2 * (kAtan5 - c2 * kAtan7)));
  angle = y > x ? kHalfTurn / 2 - angle : angle;
  angle = gradient.x < 0 ? kHalfTurn - angle : angle;
  const float turn = is_signed ? 2 * kHalfTurn : kHalfTurn;
  angle = gradient.y < 0 ? turn - angle : angle;
  const float position = angle * (bins / turn) - 0.5F;
  return position < 0 ? position + bins : position;
}

}  // namespace cudafilters::hog
