// Filters a cell of global groups, by copying their blocks from the frame into a tile.
#include <algorithm>

#include "kernels/denoise/bm3d/cpu/group_filter.h"
#include "kernels/denoise/bm3d/wide/cpu/stages.h"

namespace cudafilters::denoise::bm3d::wide::cpu {
namespace {

using bm3d::cpu::Group;

static_assert(kBlocksInRow * kBlock <= TileScratch::kPitch);
static_assert(kTileRows * TileScratch::kPitch <= UINT16_MAX);

// Copies a block into the tile as its `index`th, and returns its corner there.
uint16_t copy_block(const FilterJob& job, GlobalBlock block, int index, const TileScratch& tile) {
  const int left = index % kBlocksInRow * kBlock;
  const int top = index / kBlocksInRow * kBlock;
  for (int y = 0; y < kBlock; y++) {
    std::copy_n(&job.noisy.at(block.x, block.y + y), kBlock, &tile.noisy.at(left, top + y));
    if (job.has_pilot())
      std::copy_n(&job.pilot.at(block.x, block.y + y), kBlock, &tile.pilot.at(left, top + y));
    std::fill_n(&tile.numerator.at(left, top + y), kBlock, 0.0F);
  }
  return static_cast<uint16_t>(top * TileScratch::kPitch + left);
}

}  // namespace

void filter_cell(const FilterJob& job, const Groups& groups, const TileScratch& tile,
                 GlobalAccumulator& accumulator) {
  const int size = job.plan.group_size;
  const int first = job.layer.first_group(job.cell_x, job.cell_y);
  std::array<const GlobalBlock*, kCellBlocks> originals;
  std::array<Group, kCellBlocks> copies;
  int count = 0;
  for (int index = first; index < first + kCellBlocks; index++) {
    if (!job.layer.has_reference(index)) continue;
    const GlobalBlock* blocks = originals[count] = groups.row(index);
    for (int i = 0; i < size; i++)
      copies[count].corners[i] = copy_block(job, blocks[i], count * size + i, tile);
    copies[count++].relative_sigma = job.noise.relative_sigma(blocks->x, blocks->y);
  }
  const bm3d::cpu::GroupFilter filter(job, size);
  filter(std::span(copies).first(count), tile);

  const std::lock_guard lock(accumulator.lock);
  for (int group = 0; group < count; group++) {
    for (int i = 0; i < job.aggregated(); i++) {
      aggregate(job, originals[group][i], tile.numerator.data + copies[group].corners[i],
                TileScratch::kPitch, copies[group].weight, accumulator);
    }
  }
}

}  // namespace cudafilters::denoise::bm3d::wide::cpu
