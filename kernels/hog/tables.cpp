#include "kernels/hog/tables.h"

#include <cmath>
#include <numbers>

namespace cudafilters::hog {
namespace {

// By default, the Gaussian window's sigma is a block's width plus its height, divided by this. The
// value is OpenCV's. A larger one gives less weight to the pixels at a block's edge.
constexpr double kWindowSigmaDivisor = 8;

void fill_axis(AxisWeights& axis, const Params& params, int Size::*side) {
  const bool is_interpolated = params.variant == Variant::kOpenCv;
  const Size block = params.block_pixels();
  axis.cell = params.cell.*side;
  axis.pixels = block.*side;
  axis.overlap = is_interpolated ? axis.cell / 2 : 0;
  const double sigma = params.window_sigma > 0 ? params.window_sigma
                                               : (block.width + block.height) / kWindowSigmaDivisor;
  const auto weight = [&](int index, int pixel) {
    if (!is_interpolated) return 1.0 / axis.cell;
    // OpenCV centres the Gaussian half a pixel past the middle of the block.
    const double gaussian = std::exp(-0.5 * std::pow((pixel - 0.5 * axis.pixels) / sigma, 2));
    const double cells_from_middle = std::abs((pixel + 0.5) / axis.cell - (index + 0.5));
    return gaussian * (1 - cells_from_middle);
  };
  for (int index = 0; index < params.block.*side; index++) {
    for (int pixel = axis.first(index); pixel < axis.end(index); pixel++)
      axis.weights[index % 2][pixel] = static_cast<float>(weight(index, pixel));
  }
}

}  // namespace

Tables::Tables(const Params& params)
    : bins_from_first_half(params.is_signed ? ceil_div(params.bins, 2) : params.bins) {
  fill_axis(across, params, &Size::width);
  fill_axis(down, params, &Size::height);

  // A gradient exactly on a bin edge, as at 45 degrees, belongs to the bin that begins there. Each
  // edge is lowered by this much, so that the rounding of tan() cannot decide it.
  constexpr double kRounding = 1e-12;
  const int half_turns = params.is_signed ? 2 : 1;
  const double width = half_turns * std::numbers::pi / params.bins;
  for (int bin = 0; bin < params.bins; bin++) {
    const bool is_horizontal = bin * half_turns % params.bins == 0;
    edges[bin] = is_horizontal ? -HUGE_VAL : -1 / std::tan(bin * width) - kRounding;
    directions[bin] = {static_cast<float>(std::cos((bin + 0.5) * width)),
                       static_cast<float>(std::sin((bin + 0.5) * width))};
  }
}

}  // namespace cudafilters::hog
