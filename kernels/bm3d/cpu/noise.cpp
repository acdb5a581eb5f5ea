#include "kernels/bm3d/noise.h"

#include "kernels/bm3d/cpu/stages.h"

namespace cudafilters::bm3d::host {

float measure_sigma(const Image& in, int channel) {
  const NoiseProbes probes(in.planes[channel]);
  std::array<int, kNoiseBins> histogram{};
  ProbedBox box{};
  int total = 0;
  for (int row = 0; row < probes.rows; row++) {
    for (int column = 0; column < probes.columns; column++) {
      const int bin = probes.bin(in, channel, column, row);
      if (bin == kFlat) continue;
      histogram[bin]++;
      total++;
      box = {greater(box.right, column + 1), row + 1,
             greater(box.left_to_edge, probes.columns - column),
             greater(box.top_to_edge, probes.rows - row)};
    }
  }
  if (is_clean(probes, box, total)) return 0;

  int bin = 0;
  int below = 0;
  while (!holds_median(below, histogram[bin], total)) below += histogram[bin++];
  return sigma_from_median(bin, below, histogram[bin], total, in.sample);
}

}  // namespace cudafilters::bm3d::host
