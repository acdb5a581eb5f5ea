// Sums each row of votes across each cell, bin by bin, and adds that to the blocks over the row.
#include "kernels/hog/cpu/blocks.h"

#include "kernels/hog/votes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/hog/cpu/blocks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::hog::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kLanes>;

// Computes one bin's share of each vote in a row, which falls from 1 to 0 over a bin's distance.
// Only bin 0 can get a share that wraps round from the last bin.
void take_shares(const BlockJob& job, int bin, BlockScratch& scratch) {
  const Floats d;
  const Params& params = job.params;
  const int count = job.blocks.width + (params.block_pixels().width - 1) / params.stride.width;
  const auto one = hn::Set(d, 1);
  const auto centre = hn::Set(d, static_cast<float>(bin));
  const auto last = hn::Set(d, static_cast<float>(params.bins - 1));
  for (int phase = 0; phase < params.stride.width; phase++) {
    const float* positions = scratch.positions[phase];
    const float* magnitudes = scratch.magnitudes[phase];
    float* shares = scratch.shares[phase];
    for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(d))) {
      const auto distance = hn::AbsDiff(hn::LoadU(d, positions + i), centre);
      auto share = hn::Max(one - distance, hn::Zero(d));
      if (bin == 0) share += hn::Max(distance - last, hn::Zero(d));
      hn::StoreU(share * hn::LoadU(d, magnitudes + i), d, shares + i);
    }
  }
}

void sum_across(int count, std::span<const BlockScratch::Term> terms, const float* shares,
                float* sums) {
  const Floats d;
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(d));
  for (ptrdiff_t x = 0; x < count; x += kChains * lanes) {
    hn::Vec<Floats> sum[kChains];
    for (auto& chain : sum) chain = hn::Zero(d);
    for (const auto [offset, weight] : terms) {
      for (int i = 0; i < kChains; i++)
        sum[i] =
            hn::MulAdd(hn::LoadU(d, shares + offset + x + i * lanes), hn::Set(d, weight), sum[i]);
    }
    for (int i = 0; i < kChains; i++) hn::StoreU(sum[i], d, sums + x + i * lanes);
  }
}

void add_scaled(int count, const float* values, float weight, float* sums) {
  const Floats d;
  for (int x = 0; x < count; x += static_cast<int>(hn::Lanes(d))) {
    hn::StoreU(hn::MulAdd(hn::LoadU(d, values + x), hn::Set(d, weight), hn::LoadU(d, sums + x)), d,
               sums + x);
  }
}

// Adds a row of votes to every block that covers it. `y` counts from the job's origin.
void add_row(const BlockJob& job, int y, BlockScratch& scratch) {
  const Params& params = job.params;
  const AxisWeights& down = job.tables.down;
  scratch.targets.clear();
  for (int row = std::min(y / params.stride.height, job.blocks.height - 1); row >= 0; row--) {
    const int pixel = y - row * params.stride.height;
    if (pixel >= down.pixels) break;
    for (int cell = 0; cell < params.block.height; cell++) {
      if (pixel >= down.first(cell) && pixel < down.end(cell))
        scratch.targets.push_back({row, cell, down.at(cell, pixel)});
    }
  }

  for (int bin = 0; bin < params.bins; bin++) {
    take_shares(job, bin, scratch);
    for (int x = 0; x < params.block.width; x++) {
      sum_across(job.blocks.width, scratch.cell_terms[x], scratch.shares[0], scratch.sums.data());
      for (const auto [row, cell, weight] : scratch.targets) {
        add_scaled(job.blocks.width, scratch.sums.data(), weight,
                   job.out.row(row, cell_offset(params, x, cell) + bin));
      }
    }
  }
}

void normalise(const BlockJob& job, int row, float* HWY_RESTRICT sums) {
  const Normaliser normaliser(job.params);
  const int count = round_up(job.blocks.width, kLanes);
  for (int round = 0; round < normaliser.rounds(); round++) {
    std::fill_n(sums, count, 0);
    for (int value = 0; value < job.out.floats; value++) {
      const float* values = job.out.row(row, value);
      for (int x = 0; x < count; x++) sums[x] += normaliser.term(values[x]);
    }
    for (int x = 0; x < count; x++) sums[x] = normaliser.scale(round, sums[x]);
    for (int value = 0; value < job.out.floats; value++) {
      float* values = job.out.row(row, value);
      for (int x = 0; x < count; x++) values[x] = normaliser.finish(round, values[x] * sums[x]);
    }
  }
}

void compute_blocks(const BlockJob& job, BlockScratch& scratch) {
  const int stride = job.params.stride.height;
  const int height = job.tables.down.pixels;
  std::fill(job.out.row(0, 0), job.out.row(job.blocks.height, 0), 0);
  for (int y = 0; y < (job.blocks.height - 1) * stride + height; y++) {
    cpu::vote_row(job, job.origin.height + y, y == 0, scratch);
    add_row(job, y, scratch);
    const int top = y + 1 - height;
    if (top >= 0 && top % stride == 0) normalise(job, top / stride, scratch.sums.data());
  }
}

}  // namespace cudafilters::hog::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::hog::cpu {

BlockScratch::BlockScratch(const Params& params, const Tables& tables, const Source& shape)
    : cell_terms(params.block.width) {
  const int stride = params.stride.width;
  const int pitch = round_up(shape.size.width / stride + 3, kLanes) + kChunk + kLanes;
  magnitudes = positions = shares = Array2d<float>(pitch, stride);
  samples.assign(size_t{3} * shape.channels, shares);
  sums = gradient_x = gradient_y = Row(pitch);
  for (int cell = 0; cell < params.block.width; cell++) {
    for (int x = tables.across.first(cell); x < tables.across.end(cell); x++)
      cell_terms[cell].push_back({x % stride * pitch + x / stride, tables.across.at(cell, x)});
  }
  // This resizes instead of reserving because each worker gets a copy of the scratch, and a copied
  // vector keeps its size but not its capacity.
  targets.resize(size_t{2} * ceil_div(tables.down.pixels, params.stride.height));
}

HWY_EXPORT(compute_blocks);

void compute_blocks(const BlockJob& job, BlockScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(compute_blocks)(job, scratch);
}

}  // namespace cudafilters::hog::cpu
#endif
