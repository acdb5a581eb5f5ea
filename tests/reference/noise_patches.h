// The first half of the reference noise estimator: flat patches, and their statistics.
#pragma once

#include "tests/reference/noise.h"

namespace cudafilters::reference {

constexpr int kBins = 8;

struct Patch {
  Point centre;
  int bin;  // of brightness
  double clipping_gain;
};

std::vector<Patch> flat_patches(const Image& in, double patchiness);

enum Signal { kFrame, kDifference };
enum Band { kLow, kMiddle, kHigh };

// The mean of value(u, v) over a band's frequencies.
double band_mean(Band band, const std::function<double(int u, int v)>& value);

// The magnitudes of the flat patches' DCT coefficients, in one channel at one scale.
class PatchSpectra {
 public:
  void add(int bin, const Matrix& frame, const Matrix& difference, bool is_repeat);

  [[nodiscard]] bool is_empty() const { return patches_.empty(); }
  [[nodiscard]] bool is_repeat() const;

  [[nodiscard]] double sigma(Signal signal, int u, int v) const;
  [[nodiscard]] double band_sigma(Signal signal, Band band) const;
  // These two are symmetric in u and v.
  [[nodiscard]] double frame_sigma(int u, int v) const;
  [[nodiscard]] double difference_sigma(int u, int v) const;

  [[nodiscard]] double dispersion(Signal signal, Band band) const;
  [[nodiscard]] double anisotropy() const;
  [[nodiscard]] double level_function(int bin) const;

 private:
  struct Spectra {
    int bin;
    std::array<Matrix, 2> magnitudes;
    bool is_repeat;
  };

  // For each patch in the bin, the sum of its magnitudes in the band.
  [[nodiscard]] std::vector<double> band_sums(int bin, Signal signal, Band band) const;

  std::vector<Spectra> patches_;
  std::array<Matrix, 2> totals_ = {Matrix(kBlock, kBlock), Matrix(kBlock, kBlock)};
};

}  // namespace cudafilters::reference
