#include "kernels/denoise/temporal/filter.h"

#include "kernels/denoise/temporal/compensate.h"
#include "kernels/denoise/temporal/kalman.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::temporal {

TemporalFilter::TemporalFilter(const Layout& layout, Executor& executor, Workspace& workspace)
    : layout_(layout), executor_(executor) {
  workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
    mean_ = {layout.planes(arenas.history), layout.per_tile<float>(arenas.history)};
    residual_ = layout.planes(arenas.scratch);
    priors_ = layout.per_tile<TilePrior>(arenas.scratch);
    spectra_ = layout.per_block<Bf16x8>(arenas.scratch, kBlock);
    corrections_ = layout.per_block<Bf16x8>(arenas.scratch, kBlock);
    gains_ = layout.per_block<BlockGain>(arenas.scratch);
    scene_votes_ = arenas.scratch.array<unsigned>(1);
  });
}

const RunningMean& TemporalFilter::merge(const Planes& input, const Planes& previous_input,
                                         const MotionField& motion, const FrameNoise& noise) {
  const Range tiles = layout_.all_tiles();
  const SceneChange scene_change{scene_votes_,
                                 SceneChange::voters_among(gains_[0].width, gains_[0].height)};
  if (!motion.empty()) {
    for_each(executor_, tiles,
             CompensateMotion{input, previous_input, mean_, motion, layout_.subsampling, residual_,
                              priors_});
    for_each(executor_, tiles, TransformResidual{residual_, noise, spectra_, scene_change});
    for_each(executor_, tiles,
             FilterResidual{spectra_, priors_, motion, noise, corrections_, gains_, scene_change});
  }
  for_each(executor_, tiles,
           UpdateMean{input, motion.empty(), corrections_, gains_, priors_, scene_change,
                      noise.profiles, mean_});
  return mean_;
}

}  // namespace cudafilters::denoise::temporal
