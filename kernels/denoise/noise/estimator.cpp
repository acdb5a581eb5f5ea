#include "kernels/denoise/noise/estimator.h"

#include <cmath>
#include <utility>

#include "kernels/denoise/noise/smooth.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::noise {
namespace {

// It is odd, so that the patches do not line up with a codec's blocks.
int patch_spacing(Size picture) {
  const int area_per_patch = picture.width * picture.height / tuning::kWantedPatches;
  return max(tuning::kMinPatchSpacing, static_cast<int>(std::sqrt(area_per_patch)) | 1);
}

}  // namespace

NoiseEstimator::NoiseEstimator(const Layout& layout, Executor& executor, Workspace& workspace)
    : layout_(layout), executor_(executor), spacing_(patch_spacing(layout.picture)) {
  const auto patches_in = [&](int side) {
    return side < kBlock ? 0 : (side - kBlock) / spacing_ + 1;
  };
  workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
    tile_means_ = layout.per_tile<float>(arenas.history);
    previous_tile_means_ = layout.per_tile<float>(arenas.history);
    recent_fits_ = arenas.history.array<RecentFits>(kMaxChannels);
    models_ = arenas.history.array<NoiseModel>(kMaxChannels);
    patches_ = arenas.scratch.table<Patch>(patches_in(layout.picture.width),
                                           patches_in(layout.picture.height));
    selected_ = arenas.scratch.array<Position>(patches_.size());
    sums_ = arenas.accumulators.array<FrameSums>(1);
    fits_ = arenas.scratch.array<FrameFit>(kMaxChannels);
  });
}

Measurement NoiseEstimator::estimate(const Image& in, const Planes& previous_input,
                                     const MotionField& motion, bool measures_chroma) {
  const int channels = measures_chroma ? layout_.channels : 1;
  // A channel that was not measured in the previous frame has no estimate to carry on from.
  if (std::exchange(channels_, channels) < channels || motion.empty()) reset();

  std::swap(tile_means_, previous_tile_means_);
  for_each(executor_, {layout_.tiles[0].width, layout_.tiles[0].height, channels},
           AverageTiles{in, tile_means_});
  select_flat_patches(in);
  for_each(executor_,
           {SumSpectra::kPatchesPerRow, tuning::kMaxFlatPatches / SumSpectra::kPatchesPerRow,
            channels * kScales * kSignals},
           SumSpectra{in, tile_means_, previous_input, previous_tile_means_,
                      frames_ > 0 ? motion : MotionField{}, layout_.subsampling, spacing_, patches_,
                      selected_, sums_});
  for_each(executor_, {1, 1, channels}, FitModel{sums_, fits_});
  for_each(executor_, {ClearSums::kWords}, ClearSums{sums_});
  // The first frame's fit had no frame difference to go by, so the second one replaces it.
  for_each(executor_, {kModelValues, 1, channels},
           SmoothModel{fits_, frames_ < 2, recent_fits_, models_});
  frames_ = min(frames_ + 1, 2);
  return {models_, tile_means_[0]};
}

void NoiseEstimator::select_flat_patches(const Image& in) {
  const Range patches{patches_.width, patches_.height};
  Selection* selection = &sums_->selection;
  for_each(executor_, patches, MeasurePatches{in, spacing_, patches_});
  for_each(executor_, patches, CountEnergies{spacing_, patches_, selection});
  for_each(
      executor_, {kBrightnessBins},
      ChooseThresholds{patches.width * patches.height, frames_ > 0 ? models_ : nullptr, selection});
  for_each(executor_, patches, SelectFlatPatches{patches_, selection, selected_});
}

}  // namespace cudafilters::denoise::noise
