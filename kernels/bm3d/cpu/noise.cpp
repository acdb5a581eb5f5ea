#include "kernels/bm3d/noise.h"

#include "kernels/bm3d/cpu/stages.h"

namespace cudafilters::bm3d::host {

float measure_sigma(const Image& in, int channel) {
  const NoiseProbes probes(in.planes[channel]);
  std::array<int, kNoiseBins> histogram{};
  for (int row = 0; row < probes.rows; row++) {
    for (int column = 0; column < probes.columns; column++) {
      histogram[probes.bin(in, channel, column, row)]++;
    }
  }
  if (is_clean(probes.rows * probes.columns, histogram[kFlatBin])) return 0;

  const int total = probes.rows * probes.columns - histogram[kFlatBin];
  int bin = 0;
  int below = 0;
  while (!holds_median(below, histogram[bin], total)) below += histogram[bin++];
  return sigma_from_median(bin, below, histogram[bin], total);
}

}  // namespace cudafilters::bm3d::host
