#include "kernels/denoise/bm3d/wide/wide.h"

#include "kernels/denoise/bm3d/aggregate.h"
#include "kernels/denoise/bm3d/wide/groups.h"

namespace cudafilters::denoise::bm3d::wide {

bool is_needed(const Plan& plan) {
  return plan.basis == Basis::kFourier || plan.search_area > kMaxWindow;
}

Plan adapted(Plan tiled_plan) {
  Plan plan = std::move(tiled_plan);
  // GlobalPrecision cannot overflow, so the weights need no lower limit.
  for (Pass& pass : plan.passes) {
    for (Layer& layer : pass.layers) layer.max_weight = kMaxWeight;
  }
  plan.batches = plan.batches_for(match_count(plan.group_size) * sizeof(uint32_t) +
                                  plan.group_size * sizeof(GlobalBlock));
  plan.uses_settling = false;
  plan.is_slow = true;
  return plan;
}

std::unique_ptr<Engine> make_engine(const Plan& plan, Executor& executor, Workspace& workspace) {
  return executor.is_cuda() ? wide::make_cuda_engine(plan, executor, workspace)
                            : wide::make_cpu_engine(plan, executor, workspace);
}

}  // namespace cudafilters::denoise::bm3d::wide
