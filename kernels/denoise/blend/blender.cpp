#include "kernels/denoise/blend/blender.h"

#include "kernels/core/trace.h"
#include "kernels/denoise/blend/cpu/weights.h"
#include "kernels/denoise/blend/mix.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::blend {

Blender::Blender(const Layout& layout, const Fitted* fitted, Executor& executor,
                 Workspace& workspace)
    : layout_(layout), fitted_(fitted), executor_(executor) {
  workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
    output_ = layout.planes(arenas.history);
    removed_ = layout.planes(arenas.scratch);
    const auto removed = layout.per_tile<Moments>(arenas.scratch);
    const auto change = layout.per_tile<Moments>(arenas.scratch);
    const auto products = layout.per_tile<Products>(arenas.scratch);
    for (int i = 0; i < layout.channels; i++) removals_[i] = {removed[i], change[i], products[i]};
    weights_ = layout.per_region<Weights>(arenas.scratch);
  });
}

const Planes& Blender::blend(const Planes& input, const Planes& estimate,
                             const bm3d::Denoised& coarse, const Evidence& evidence,
                             const convert::Output& destination) {
  const TraceRange range("blend");
  for_each(executor_, layout_.all_tiles(),
           MeasureRemoval{input, coarse, output_, estimate, removed_, removals_});
  for_each_batched<cpu::ChooseWeightsInBatches>(
      executor_, layout_.all_regions(), ChooseWeights{{evidence, removals_}, fitted_, weights_});
  const bool writes = destination.is_written_by_channel();
  for_each(executor_, layout_.all_tiles(),
           MixTiles{input,
                    removed_,
                    removals_,
                    weights_,
                    output_,
                    {writes ? destination : convert::Output{}}});
  if (!writes) convert::write(executor_, layout_, input, output_, destination);
  return output_;
}

}  // namespace cudafilters::denoise::blend
