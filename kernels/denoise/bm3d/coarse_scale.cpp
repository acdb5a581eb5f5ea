#include "kernels/denoise/bm3d/coarse_scale.h"

#include "kernels/core/trace.h"
#include "kernels/denoise/bm3d/bm3d.h"
#include "kernels/denoise/bm3d/downscale.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::bm3d {

CoarseScale::CoarseScale(const Image& shape, const Layout& fine, Executor& executor,
                         Workspace& workspace)
    : executor_(executor), channels_(fine.channels) {
  Image coarse_shape = shape;
  for (int i = 0; i < channels_; i++) {
    coarse_shape.planes[i].width = fine.tiles[i].width;
    coarse_shape.planes[i].height = fine.tiles[i].height;
  }
  // Blotches are smooth, so a finer step and the Wiener pass would gain nothing here.
  Plan plan = make_plan(coarse_shape, Method{Preset::kFast});
  plan.minimises_latency = true;
  engine_ = make_engine(plan, executor, workspace);

  const Layout layout(coarse_shape, plan.min_side(), executor.kind());
  workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
    planes_ = {layout.planes(arenas.scratch), layout.planes(arenas.scratch)};
    sigma_maps_ = layout.per_block<float>(arenas.scratch);
  });
}

const Denoised& CoarseScale::denoise(const Planes& fine, const FrameNoise& noise,
                                     const FloatTables& fine_sigma_maps) {
  const TraceRange range("coarse scale");
  for_each(executor_,
           {planes_.before[0].width, planes_.before[0].height, channels_, planes_.before[1].width,
            planes_.before[1].height},
           Downscale{fine, fine_sigma_maps, planes_.before, sigma_maps_});
  engine_->denoise(planes_.before, varying_noise(noise, &NoiseProfile::coarse, sigma_maps_),
                   Estimate::kBasic, planes_.after);
  return planes_;
}

}  // namespace cudafilters::denoise::bm3d
