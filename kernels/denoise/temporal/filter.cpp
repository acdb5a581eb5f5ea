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
    prediction_.priors = layout.per_tile<TilePrior>(arenas.scratch);
    prediction_.residuals = layout.per_tile<Moments>(arenas.scratch);
    spectra_ = layout.per_block<Bf16x8>(arenas.scratch, kBlock);
    corrections_ = layout.per_block<Bf16x8>(arenas.scratch, kBlock);
    gains_ = layout.per_block<BlockGain>(arenas.scratch);
    scene_votes_ = arenas.scratch.array<unsigned>(1);
  });
}

const Prediction& TemporalFilter::predict(const Planes& input, const Planes& previous_input,
                                          const MotionField& motion) {
  prediction_.motion = motion;
  if (!motion.empty()) {
    for_each(executor_, layout_.all_tiles(),
             CompensateMotion{input, previous_input, mean_, motion, layout_.subsampling, residual_,
                              prediction_.priors, prediction_.residuals});
  }
  return prediction_;
}

const RunningMean& TemporalFilter::merge(const Planes& input, const FrameNoise& noise,
                                         const LevelMap& levels) {
  const Range tiles = layout_.all_tiles();
  const SceneChange scene_change{scene_votes_,
                                 SceneChange::voters_among(gains_[0].width, gains_[0].height)};
  const bool restarts = prediction_.motion.empty();
  if (!restarts) {
    for_each(executor_, tiles, TransformResidual{residual_, noise, levels, spectra_, scene_change});
    for_each(executor_, tiles,
             FilterResidual{spectra_, prediction_.priors, prediction_.motion, noise, levels,
                            corrections_, gains_, scene_change});
  }
  for_each(executor_, tiles,
           UpdateMean{input, restarts, corrections_, gains_, prediction_.priors, scene_change,
                      noise.profiles, mean_});
  return mean_;
}

}  // namespace cudafilters::denoise::temporal
