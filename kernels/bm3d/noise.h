// A channel's noise level, given or measured.
//
// White noise is measured by the median response to [1 -2 1] x [1 -2 1], which is blind to
// gradients and to upright and level edges.
#pragma once

#include <cmath>

#include "kernels/bm3d/pixel.h"

namespace cudafilters::bm3d {

// Weaker noise cannot change a byte, or is lost in the GPU's 15-bit copy of deeper samples.
// Stronger noise leaves nothing but the mean anyway.
constexpr float kMinByteSigma = 1.0F / 16;
constexpr float kMinDeepSigma = 1.0F / 128;
constexpr float kMaxSigma = 1024;

HOST_DEVICE inline float usable_sigma(float sigma, SampleFormat sample) {
  const float least = sample.bytes() == 1 ? kMinByteSigma : kMinDeepSigma;
  return sigma < least ? 0 : lesser(sigma, kMaxSigma);
}

// Before the strength is applied. Below 0, it is to be measured.
inline float given_sigma(const Params& params, int channel) {
  return static_cast<float>(channel > 0 && params.chroma_sigma >= 0 ? params.chroma_sigma
                                                                    : params.sigma);
}

// The histogram of responses, in levels of the picture's own depth. Its lower half has a bin for
// each, and its upper half is logarithmic, to reach those of 16-bit samples.
constexpr int kNoiseBins = 1024;
constexpr float kLinearBins = 512;
constexpr float kBinsPerOctave = 56;
constexpr int kFlat = -1;  // in place of a bin, for a 3x3 patch of one value

HOST_DEVICE inline float bin_of_response(float response) {
  if (response < kLinearBins) return response;
  return kLinearBins + kBinsPerOctave * log2f(response / kLinearBins);
}

HOST_DEVICE inline float response_of_bin(float bin) {
  return bin < kLinearBins ? bin : kLinearBins * exp2f((bin - kLinearBins) / kBinsPerOctave);
}

// Some 65,000 probes measure to half a percent. An odd spacing avoids codecs' block grids.
struct NoiseProbes {
  int spacing, columns, rows;

  explicit NoiseProbes(const Plane& plane)
      : spacing(static_cast<int>(std::sqrt(plane.width * plane.height / 65536)) | 1),
        columns(ceil_div(greater(plane.width - 2, 0), spacing)),
        rows(ceil_div(greater(plane.height - 2, 0), spacing)) {}

  [[nodiscard]] HOST_DEVICE int bin(const Image& image, int channel, int column, int row) const {
    const int left = column * spacing;
    const int top = row * spacing;
    const float corner = load_sample(image, channel, left, top);
    float response = 0;
    bool flat = true;
    for (int y = 0; y < 3; y++) {
      for (int x = 0; x < 3; x++) {
        const float sample = load_sample(image, channel, left + x, top + y);
        response += sample * (x == 1 ? -2.0F : 1.0F) * (y == 1 ? -2.0F : 1.0F);
        flat = flat && sample == corner;
      }
    }
    const float bin = bin_of_response(fabsf(response) * steps_per_level(image.sample));
    return flat ? kFlat : lesser(static_cast<int>(rintf(bin)), kNoiseBins - 1);
  }
};

// The box round the probes that are not flat. All four only grow, from zero.
struct ProbedBox {
  int right, bottom;              // one past the last column and row
  int left_to_edge, top_to_edge;  // columns and rows from the first one on
};

// Flat patches are bars or clipping, and are left out of the median. But a picture that is mostly
// flat inside its bars, or nearly all flat, is a clean drawing.
HOST_DEVICE inline bool is_clean(const NoiseProbes& probes, const ProbedBox& box, int not_flat) {
  const int in_box = (box.right + box.left_to_edge - probes.columns) *
                     (box.bottom + box.top_to_edge - probes.rows);
  return 2 * not_flat <= in_box || 8 * not_flat <= probes.columns * probes.rows;
}

HOST_DEVICE inline bool holds_median(int below, int in_bin, int total) {
  return 2 * below < total && 2 * (below + in_bin) >= total;
}

HOST_DEVICE inline float sigma_from_median(int bin, int below, int in_bin, int total,
                                           SampleFormat sample) {
  constexpr float kMedianPerSigma = 6 * 0.6744898F;  // the mask's norm, and the normal quartile
  const float fraction = static_cast<float>(total - 2 * below) / static_cast<float>(2 * in_bin);
  const float median = bin == 0 ? fraction / 2 : static_cast<float>(bin) - 0.5F + fraction;
  return response_of_bin(median) / (kMedianPerSigma * steps_per_level(sample));
}

}  // namespace cudafilters::bm3d
