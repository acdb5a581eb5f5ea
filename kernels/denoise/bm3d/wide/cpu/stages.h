// The steps that the CPU does differently for global groups. Outputs are the last parameters.
#pragma once

#include "kernels/denoise/bm3d/cpu/stages.h"
#include "kernels/denoise/bm3d/wide/groups.h"

namespace cudafilters::denoise::bm3d::wide::cpu {

using bm3d::cpu::FilterJob;
using bm3d::cpu::Run;
using bm3d::cpu::RunValues;
using bm3d::cpu::TileScratch;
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

// A cell's blocks are copied side by side into a tile, this many to a row.
constexpr int kBlocksInRow = 32;
constexpr int kTileRows = kCellBlocks * Method::kMaxGroupSize / kBlocksInRow * kBlock;

// Each filters one cell.
void filter_cell(const FilterJob& job, const Groups& groups, const TileScratch& tile,
                 GlobalAccumulator& accumulator);
void filter_fourier_cell(const FilterJob& job, const Groups& groups, FourierScratch& scratch,
                         GlobalAccumulator& accumulator);

// Adds the noise that was removed from a block, which has the Kaiser window and the weight applied.
// The caller holds the accumulator's lock.
void aggregate(const FilterJob& job, GlobalBlock block, const float* removed, int pitch, int weight,
               GlobalAccumulator& accumulator);
void take_noise(const GlobalAccumulator& accumulator, float sigma, Run run, RunValues& noise);

}  // namespace cudafilters::denoise::bm3d::wide::cpu
