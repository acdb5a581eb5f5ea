#include "kernels/denoise/noise/estimator.h"

#include <cmath>
#include <utility>

#include "kernels/core/trace.h"
#include "kernels/denoise/noise/spectra.h"
#include "kernels/denoise/noise/track.h"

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

NoiseEstimator::NoiseEstimator(const Layout& layout, const Fitted* fitted, Executor& executor,
                               Workspace& workspace)
    : layout_(layout),
      fitted_(fitted),
      executor_(executor),
      spacing_(patch_spacing(layout.picture)) {
  const auto patches_in = [&](int side) {
    return side < kBlock ? 0 : (side - kBlock) / spacing_ + 1;
  };
  workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
    tile_means_ = layout.per_tile<float>(arenas.history);
    previous_tile_means_ = layout.per_tile<float>(arenas.history);
    tracks_ = arenas.history.array<TrackedNoise>(kMaxChannels);
    textures_ = layout.per_tile<Texture>(arenas.scratch);
    patches_ = arenas.scratch.table<Patch>(patches_in(layout.picture.width),
                                           patches_in(layout.picture.height));
    selected_ = arenas.scratch.table<Position>(static_cast<int>(patches_.size()), kSelections);
    sums_ = arenas.scratch.array<FrameSums>(1);
    summaries_ = arenas.scratch.array<Summary>(kMaxChannels);
  });
}

void NoiseEstimator::select_patches(const Image& in) {
  const TraceRange range("select patches");
  std::swap(tile_means_, previous_tile_means_);
  const Range patches{patches_.width, patches_.height};
  Selection* selection = &sums_->selection;
  for_each(executor_, {ClearSums::kWords}, ClearSums{sums_});
  for_each(executor_, layout_.all_tiles(), MeasureTiles{in, tile_means_, textures_});
  for_each(executor_, patches, MeasurePatches{in, spacing_, patches_});
  for_each(executor_, patches, CountEnergies{spacing_, patches_, selection});
  for_each(executor_, {kBrightnessBins, kSelections},
           ChooseThresholds{patches.width * patches.height, selection});
  for_each(executor_, patches, SelectPatches{patches_, selection, selected_});
}

Measurement NoiseEstimator::estimate(const Image& in, const Planes& previous_input,
                                     const MotionField& motion) {
  const TraceRange range("estimate noise");
  const int channels = layout_.channels;
  if (motion.empty()) reset();

  const PatchSource source{in,
                           tile_means_,
                           previous_input,
                           previous_tile_means_,
                           has_previous_frame_ ? motion : MotionField{},
                           layout_.subsampling,
                           spacing_,
                           patches_,
                           selected_};
  if (executor_.is_cuda()) {
    cuda::sum_spectra(executor_.queue(), source, channels, sums_);
  } else {
    cpu::sum_spectra(executor_, source, channels, sums_);
  }
  for_each(executor_, {kSignals * Summarise::kParts, kSets, channels},
           Summarise{sums_, static_cast<int>(patches_.size()), summaries_});
  for_each(executor_, {1, 1, channels},
           TrackNoise{summary(), has_previous_frame_, fitted_, tracks_});
  has_previous_frame_ = true;
  return {tracks_, textures_};
}

FrameSummary NoiseEstimator::summary() const {
  return {summaries_, layout_.channels, layout_.colour == Colour::kRgb,
          layout_.subsampling[1].x > 0};
}

}  // namespace cudafilters::denoise::noise
