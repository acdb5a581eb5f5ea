// The CPU filters a rectangle in integers or in floats. Either way it filters vertically into one
// row of sums, and then horizontally along that row.
#pragma once

#include <vector>

#include "kernels/blur/cpu/rows.h"
#include "kernels/core/cpu/threads.h"

namespace cudafilters::blur::cpu {

using namespace cudafilters::cpu;

// Calls work(y, slot) for each row, in bands that keep a thread's input in its cache.
template <typename Work>
void for_each_row(Threads& threads, int top, int bottom, int band_rows, const Work& work) {
  threads.for_each(ceil_div(bottom - top, band_rows), [&](int band, int slot) {
    const int first = top + band * band_rows;
    for (int y = first; y < std::min(first + band_rows, bottom); y++) work(y, slot);
  });
}
constexpr int kBandRows = 32;

// Fills samples `first` up to `end` of a row that lie outside the frame from those inside it.
template <typename T>
void extend_row(T* row, int first, int end, const Surface& surface, Border border) {
  const auto fill = [&](int from, int to) {
    for (int x = from; x < to; x++) {
      const int source = border_sample_index(x, surface, border);
      row[x] = source == kOutside ? 0 : row[source];
    }
  };
  fill(first, 0);
  fill(surface.row_samples(), end);
}

class IntegerPass {
 public:
  void run(const Job& job, Threads& threads);

 private:
  std::vector<uint8_t> zeros_;
  std::vector<uint16_t> sums_;
};

class RealPass {
 public:
  void run(const Job& job, Threads& threads);

 private:
  struct Scratch {
    std::vector<float> columns, line, coarse, result;
  };

  void reserve(const Job& job, int slots);
  // Filters vertically around row `centre`, and then horizontally into `out`.
  void filter_row(const Job& job, int centre, Scratch& scratch, float* out) const;
  void resample_across(const Job& job, const float* columns, Scratch& scratch, float* out) const;

  std::vector<Scratch> scratch_;
  std::vector<float> padded_taps_;
  std::vector<float> coarse_rows_;
};

}  // namespace cudafilters::blur::cpu
