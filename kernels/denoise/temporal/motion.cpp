#include "kernels/denoise/temporal/motion.h"

#include "kernels/core/trace.h"
#include "kernels/denoise/temporal/cpu/pyramid.h"
#include "kernels/denoise/temporal/search.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::temporal {

MotionEstimator::MotionEstimator(const Layout& layout, Executor& executor, Workspace& workspace)
    : executor_(executor) {
  Size size = layout.picture;
  do {
    pyramid_.push_back({size.width, size.height, {}, {}});
    size = {ceil_div(size.width, 2), ceil_div(size.height, 2)};
  } while (pyramid_.size() < tuning::kMaxPyramidLevels &&
           min(size.width, size.height) >= tuning::kMinPyramidSide);
  fields_.resize(pyramid_.size());

  workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
    for (size_t i = 0; i < pyramid_.size(); i++) {
      PyramidLevel& level = pyramid_[i];
      const int pitch = round_up(level.width, kMotionStep) + 2 * PyramidLevel::kMargin;
      const int rows = round_up(level.height, kMotionStep) + 2 * PyramidLevel::kMargin;
      level.current = arenas.scratch.table<uint8_t>(pitch, rows);
      level.previous = arenas.scratch.table<uint8_t>(pitch, rows);
      fields_[i] = arenas.scratch.table<MotionVector>(ceil_div(level.width, kMotionStep) + 1,
                                                      ceil_div(level.height, kMotionStep) + 1);
    }
  });
}

MotionField MotionEstimator::estimate(const Image& in, const ChannelPlane& previous_luma) {
  const TraceRange range("estimate motion");
  PyramidLevel finer;
  for (const PyramidLevel& level : pyramid_) {
    // Only the finest level gets the image, so a graph need not update the others in every frame.
    for_each_batched<cpu::BuildPyramidRow>(
        executor_, {level.current.width / 4, level.current.height},
        BuildPyramid{finer.width == 0 ? in : Image{}, previous_luma, finer, level});
    finer = level;
  }
  MotionField coarser;
  for (size_t i = pyramid_.size(); i-- > 0;) {
    const MotionField& field = fields_[i];
    // The two searches differ only in how they use a GPU.
    if (field.size() < kManyVectors) {
      for_each(executor_, {field.width, field.height},
               SearchFewVectors{pyramid_[i], coarser, field});
    } else {
      for_each(executor_, {field.width, field.height},
               SearchManyVectors{pyramid_[i], coarser, field});
    }
    coarser = field;
  }
  return fields_.front();
}

}  // namespace cudafilters::denoise::temporal
