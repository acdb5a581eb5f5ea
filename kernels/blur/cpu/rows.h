// The vector loops of the CPU back end. Each works along one row, and gives a sample the same
// value wherever in the row it falls.
#pragma once

#include <span>

#include "kernels/blur/job.h"

namespace cudafilters::blur::cpu {

// Elements that the loops below may read and write past the end of our own rows.
constexpr int kSlack = 64;

// Both take `weights` from the centre outwards. `rows` points at the centre's row. They prefetch
// the frame row `upcoming` for each other, or short kernels would spend half their time waiting.
void sum_down(const uint8_t* const* rows, std::span<const uint16_t> weights, int first, int end,
              uint16_t* sums, const uint8_t* upcoming);
void sum_across(const uint16_t* sums, std::span<const uint16_t> weights, int channels, int first,
                int end, uint8_t* out, const uint8_t* upcoming);

struct WeightedRow {
  const void* samples;
  float weight;
};

// Adds to `sums`. A row's samples are bytes, 16-bit words or floats, by `sample_bytes`.
void add_rows(std::span<const WeightedRow> rows, int sample_bytes, int first, int end, float* sums);
void convolve(const float* in, std::span<const float> taps, int channels, int first, int end,
              float* out);
// Both take `count` steps, the first of whose taps starts at element 0 of the fine row. `taps` is
// followed by kSlack zeros.
void resample_down(const float* in, std::span<const float> taps, int step, int count, float* out);
// Leaves out the factor of `step`, and reads back as many values as there are steps in `taps`.
void resample_up(const float* in, std::span<const float> taps, int step, int count, float* out);
void store_rounded(const float* values, SampleFormat sample, int first, int end, uint8_t* row);

}  // namespace cudafilters::blur::cpu
