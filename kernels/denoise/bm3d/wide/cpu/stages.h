// The steps that the CPU does differently for global groups. Outputs are the last parameters.
#pragma once

#include "kernels/denoise/bm3d/cpu/stages.h"
#include "kernels/denoise/bm3d/wide/groups.h"

namespace cudafilters::denoise::bm3d::wide::cpu {

using bm3d::cpu::FilterJob;
using bm3d::cpu::GroupValues;
using bm3d::cpu::Run;
using bm3d::cpu::RunValues;
using GlobalAccumulator = bm3d::cpu::Accumulator<GlobalPrecision>;
// This has a row for each group of the batch.
using Groups = Table<GlobalBlock>;

// One Fourier coefficient of each of a cell's groups. Half of the groups are the real parts of the
// transforms, and half are the imaginary parts.
struct alignas(64) CellCoefficient {
  float parts[2][kCellBlocks / 2];
};

// One thread's memory for filtering a cell in the Fourier basis.
struct FourierScratch {
  CellCoefficient spectra[3][Method::kMaxGroupSize * kBlockSize];
};

// Each filters one cell.
void filter_cell(const FilterJob& job, const Groups& groups, GlobalAccumulator& accumulator);
void filter_fourier_cell(const FilterJob& job, const Groups& groups, FourierScratch& scratch,
                         GlobalAccumulator& accumulator);

// Adds the noise that was removed from a group's first blocks, which has the Kaiser window applied.
void aggregate(const FilterJob& job, const GlobalBlock* group, int blocks,
               const GroupValues& removed, float kept, GlobalAccumulator& accumulator);
void take_noise(const GlobalAccumulator& accumulator, float sigma, Run run, RunValues& noise);

}  // namespace cudafilters::denoise::bm3d::wide::cpu
