// A row's gradients and votes. The loops are plain, for the compiler to vectorise for each
// instruction set.
#include "kernels/hog/votes.h"

#include "kernels/hog/cpu/blocks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/hog/cpu/votes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::hog::cpu::HWY_NAMESPACE {

// The columns that the job's blocks cover.
int columns_of(const BlockJob& job) {
  return (job.blocks.width - 1) * job.params.stride.width + job.params.block_pixels().width;
}

Array2d<float>& samples_of(BlockScratch& scratch, int channel, int y) {
  return scratch.samples[channel * 3 + (y + 3) % 3];
}

void deinterleave_samples(const BlockJob& job, int channel, int y, Array2d<float>& samples) {
  const Source source = job.source;
  const int stride = job.params.stride.width;
  const int row = mirrored(y, source.size.height);
  const int last = columns_of(job) + 1;
  const auto at = [&](int column) {
    return static_cast<float>(
        source.at(mirrored(job.origin.width - 1 + column, source.size.width), row, channel));
  };
  for (int phase = 0; phase < stride; phase++) {
    float* HWY_RESTRICT phase_row = samples[phase];
    const int first = phase == 0 ? 1 : 0;
    const int end = ceil_div(last - phase, stride);
    if (source.sample.bytes() == 1) {
      const uint8_t* bytes = source.row(row, channel);
      const ptrdiff_t step = ptrdiff_t{stride} * source.step;
      const ptrdiff_t offset = ptrdiff_t{job.origin.width - 1 + phase} * source.step;
      for (int i = first; i < end; i++) phase_row[i] = bytes[offset + i * step];
    } else {
      for (int i = first; i < end; i++) phase_row[i] = at(i * stride + phase);
    }
  }
  samples[0][0] = at(0);
  samples[last % stride][last / stride] = at(last);

  for (int phase = 0; job.params.gamma && phase < stride; phase++) {
    float* phase_row = samples[phase];
    for (int i = 0; i < round_up(last / stride + 1, kLanes); i++)
      phase_row[i] = ieee_sqrt(phase_row[i]);
  }
}

void find_gradients(const BlockJob& job, int y, int phase, int count, BlockScratch& scratch) {
  const int stride = job.params.stride.width;
  float* HWY_RESTRICT xs = scratch.gradient_x.data();
  float* HWY_RESTRICT ys = scratch.gradient_y.data();
  for (int channel = 0; channel < job.source.channels; channel++) {
    const auto samples_at = [&](int column, int row) {
      return samples_of(scratch, channel, row)[column % stride] + column / stride;
    };
    const float* left = samples_at(phase, y);
    const float* right = samples_at(phase + 2, y);
    const float* above = samples_at(phase + 1, y - 1);
    const float* below = samples_at(phase + 1, y + 1);
    for (int i = 0; i < count; i++) {
      const Gradient<float> own{right[i] - left[i], below[i] - above[i]};
      const Gradient<float> other{xs[i], ys[i]};
      const bool wins = channel == 0 || own.squared_magnitude() > other.squared_magnitude();
      xs[i] = wins ? own.x : other.x;
      ys[i] = wins ? own.y : other.y;
    }
  }
}

void vote_phase(const BlockJob& job, int phase, int count, BlockScratch& scratch) {
  const Params params = job.params;
  const float scale = gradient_scale(job.source, params);
  float* HWY_RESTRICT xs = scratch.gradient_x.data();
  const float* ys = scratch.gradient_y.data();
  float* HWY_RESTRICT magnitudes = scratch.magnitudes[phase];
  float* HWY_RESTRICT positions = scratch.positions[phase];
  for (int i = 0; i < count; i++)
    magnitudes[i] = std::sqrt(Gradient<float>{xs[i], ys[i]}.squared_magnitude()) * scale;

  if (params.variant == Variant::kOpenCv) {
    for (int i = 0; i < count; i++)
      positions[i] =
          bin_position({xs[i], ys[i]}, static_cast<float>(params.bins), params.is_signed);
    return;
  }
  for (int i = 0; i < count; i++) {
    xs[i] = slope_key<float>({xs[i], ys[i]});
    positions[i] = 0;
  }
  for (int bin = 1; bin < params.bins; bin++) {
    const auto edge = static_cast<float>(job.tables.edges[bin]);
    for (int i = 0; i < count; i++) positions[i] += xs[i] >= edge ? 1.0F : 0.0F;
  }
}

void vote_in_double(const BlockJob& job, int y, BlockScratch& scratch) {
  const int stride = job.params.stride.width;
  const float scale = gradient_scale(job.source, job.params);
  for (int x = 0; x < columns_of(job); x++) {
    const auto gradient =
        strongest_gradient<double>(job.source, job.origin.width + x, y, job.params.gamma);
    scratch.magnitudes[x % stride][x / stride] =
        std::sqrt(static_cast<float>(gradient.squared_magnitude())) * scale;
    scratch.positions[x % stride][x / stride] = static_cast<float>(nearest_bin(
        gradient, job.params, job.tables.edges.data(), job.tables.bins_from_first_half));
  }
}

void vote_row(const BlockJob& job, int y, bool is_first, BlockScratch& scratch) {
  if (needs_double(job.source, job.params)) return vote_in_double(job, y, scratch);
  for (int channel = 0; channel < job.source.channels; channel++) {
    for (int row = is_first ? y - 1 : y + 1; row <= y + 1; row++)
      deinterleave_samples(job, channel, row, samples_of(scratch, channel, row));
  }
  const int count = round_up(ceil_div(columns_of(job), job.params.stride.width), kLanes);
  for (int phase = 0; phase < job.params.stride.width; phase++) {
    find_gradients(job, y, phase, count, scratch);
    vote_phase(job, phase, count, scratch);
  }
}

}  // namespace cudafilters::hog::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::hog::cpu {

HWY_EXPORT(vote_row);

void vote_row(const BlockJob& job, int y, bool is_first, BlockScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(vote_row)(job, y, is_first, scratch);
}

}  // namespace cudafilters::hog::cpu
#endif
