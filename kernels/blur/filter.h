// The weights of a blur, which both back ends take from here.
#pragma once

#include <vector>

#include "kernels/blur/border.h"

namespace cudafilters::blur {

// Up to this radius, 8-bit samples get OpenCV's weights, which are multiples of 1 / kUnit.
constexpr int kMaxExactRadius = 15;
constexpr int kUnit = 256;
constexpr int kMaxDirectRadius = kMaxKernelSize / 2;

// Everything that decides the weights along one axis of one surface.
struct AxisSpec {
  // kInteger has OpenCV's 8-bit weights, and kResampled is described at AxisFilter::step.
  enum class Form { kInteger, kReal, kSharpening, kResampled };

  Form form = Form::kReal;
  double sigma = 0;  // in the surface's pixels; 0 asks for OpenCV's kernel of this radius
  int radius = 0;
  bool is_deep = false;

  bool operator==(const AxisSpec&) const = default;
};

struct FilterSpec {
  AxisSpec x, y;
  Border border = Border::kReflect101;

  bool operator==(const FilterSpec&) const = default;
};

// `spacing` is the distance between the surface's pixels, in luma pixels of the frame.
FilterSpec specify_filter(const Params& params, SampleFormat sample, Size spacing);

struct AxisFilter {
  // Above 1, the axis is downsampled by this factor through `taps`, and upsampled again through
  // `step` times the same taps. The two Gaussians make one that is sqrt(2) times as wide, and the
  // work for each pixel does not depend on the width.
  int step = 1;
  std::vector<float> taps = {1};

  [[nodiscard]] int radius() const { return static_cast<int>(taps.size()) / 2; }
};

struct Filter {
  FilterSpec spec;
  AxisFilter x, y;

  // Computes the weights, unless the specification is unchanged.
  void set(const FilterSpec& wanted);

  [[nodiscard]] bool is_identity() const { return x.radius() == 0 && y.radius() == 0; }
  [[nodiscard]] bool is_resampled() const { return x.step > 1 || y.step > 1; }
  // Whether 8-bit samples can be filtered exactly, in integers.
  [[nodiscard]] bool is_integer() const { return spec.x.form == AxisSpec::Form::kInteger; }
};

}  // namespace cudafilters::blur
