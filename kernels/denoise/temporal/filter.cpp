#include "kernels/denoise/temporal/filter.h"

#include "kernels/core/trace.h"
#include "kernels/denoise/temporal/compensate.h"
#include "kernels/denoise/temporal/kalman.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::temporal {

TemporalFilter::TemporalFilter(const Layout& layout, Executor& executor, Workspace& workspace)
    : layout_(layout), executor_(executor) {
  workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
    mean_ = {layout.planes(arenas.history), layout.per_tile<float>(arenas.history)};
    prediction_.priors = layout.per_tile<TilePrior>(arenas.scratch);
    prediction_.residuals = layout.per_tile<Moments>(arenas.scratch);
    scene_change_ = {
        arenas.scratch.array<unsigned>(1),
        SceneChange::voters_among(layout.tiles[0].width - 1, layout.tiles[0].height - 1)};
    if (executor.is_cuda()) {
      residual_.tiles = layout.per_tile<HalfTile>(arenas.scratch);
    } else {
      residual_.planes = layout.planes(arenas.scratch);
      area_scratch_ = arenas.scratch.array<cpu::AreaScratch>(executor.threads().size());
    }
  });
}

const Prediction& TemporalFilter::predict(const Planes& input, const Planes& previous_input,
                                          const MotionField& motion) {
  const TraceRange range("predict");
  prediction_.motion = motion;
  if (!motion.empty()) {
    for_each(executor_, layout_.all_tiles(),
             CompensateMotion{input, previous_input, mean_, motion, layout_.subsampling, residual_,
                              prediction_.priors, prediction_.residuals, scene_change_});
  }
  return prediction_;
}

const RunningMean& TemporalFilter::merge(const Planes& input, const FrameNoise& noise,
                                         const LevelMap& levels) {
  const TraceRange range("merge");
  const MergeInput in{input, residual_, prediction_, noise, levels, scene_change_};
  if (!prediction_.motion.empty()) {
    for_each(executor_, {scene_change_.voters.width, scene_change_.voters.height},
             VoteOnSceneChange{in});
  }
  if (executor_.is_cuda()) {
    cuda::merge(executor_.queue(), in, mean_);
  } else {
    cpu::merge(executor_, in, area_scratch_, mean_);
  }
  return mean_;
}

}  // namespace cudafilters::denoise::temporal
