#include "kernels/hog/tables.h"

#include <cmath>
#include <numbers>

namespace cudafilters::hog {
namespace {

void fill_axis(AxisWeights& axis, const Params& params, int Size::*side) {
  const bool is_soft = params.variant == Variant::kOpenCv;
  const Size block = params.block_pixels();
  axis.cell = params.cell.*side;
  axis.pixels = block.*side;
  axis.spill = is_soft ? axis.cell / 2 : 0;
  const double sigma =
      params.window_sigma > 0 ? params.window_sigma : (block.width + block.height) / 8.0;
  for (int i = 0; i < axis.pixels; i++) {
    // OpenCV centres it half a pixel off.
    const double gaussian = std::exp(-0.5 * std::pow((i - 0.5 * axis.pixels) / sigma, 2));
    const double weight = is_soft ? gaussian : 1.0 / axis.cell;
    axis.window[i] = static_cast<float>(axis.spill > 0 ? weight / (2 * axis.cell) : weight);
  }
}

}  // namespace

Tables::Tables(const Params& params)
    : bins_from_first_half(params.is_signed ? ceil_div(params.bins, 2) : params.bins) {
  fill_axis(across, params, &Size::width);
  fill_axis(down, params, &Size::height);

  // A gradient on an edge, as at 45 degrees, is in the bin that begins there.
  constexpr double kRounding = 1e-12;
  const int half_turns = params.is_signed ? 2 : 1;
  const double width = half_turns * std::numbers::pi / params.bins;
  for (int bin = 0; bin < params.bins; bin++) {
    const bool is_level = bin * half_turns % params.bins == 0;
    edges[bin] = is_level ? -HUGE_VAL : -1 / std::tan(bin * width) - kRounding;
    directions[bin] = {static_cast<float>(std::cos((bin + 0.5) * width)),
                       static_cast<float>(std::sin((bin + 0.5) * width))};
  }
}

}  // namespace cudafilters::hog
