// The vector loops of the CPU back end. Each works along one row, and gives a sample the same
// value wherever in the row it falls.
#pragma once

#include <span>

#include "kernels/blur/job.h"

namespace cudafilters::blur::cpu {

// The loops below may read and write this many elements past the end of a scratch row.
constexpr int kSlack = 64;

// The vertical and horizontal integer passes. `weights` runs from the centre outwards, and `rows`
// points at the centre row. Each pass prefetches `upcoming`, the frame row that the other will
// touch next; without that, short kernels spend half their time waiting for memory.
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
// Downsampling and upsampling by `step`, for `count` coarse positions. The taps of the first
// position start at element 0 of the full-size row. `taps` must be followed by kSlack zeros.
void resample_down(const float* in, std::span<const float> taps, int step, int count, float* out);
// The caller multiplies the result by `step`. This reads up to taps.size() / step values before
// `in`.
void resample_up(const float* in, std::span<const float> taps, int step, int count, float* out);
void store_rounded(const float* values, SampleFormat sample, int first, int end, uint8_t* row);

}  // namespace cudafilters::blur::cpu
