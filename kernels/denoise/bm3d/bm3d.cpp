#include "kernels/denoise/bm3d/bm3d.h"

#include "kernels/denoise/bm3d/wide/wide.h"

namespace cudafilters::denoise::bm3d {

Plan make_plan(const Image& shape, const Method& method) {
  const Plan plan = make_tiled_plan(shape, method);
  return wide::is_needed(plan) ? wide::adapted(plan) : plan;
}

std::unique_ptr<Engine> make_engine(const Plan& plan, Executor& executor, Workspace& workspace) {
  if (wide::is_needed(plan)) return wide::make_engine(plan, executor, workspace);
  return executor.is_cuda() ? make_cuda_engine(plan, executor, workspace)
                            : make_cpu_engine(plan, executor, workspace);
}

}  // namespace cudafilters::denoise::bm3d
