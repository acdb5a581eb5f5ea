// The CUDA engine for groups that lie within one search window.
#include <vector>

#include "kernels/denoise/bm3d/cuda/engine.h"

namespace cudafilters::denoise::bm3d {
namespace cuda {
namespace {

class TiledEngine final : public CudaEngine<TiledPrecision> {
 public:
  TiledEngine(const Plan& plan, Executor& executor, Workspace& workspace)
      : CudaEngine(plan, plan.sample.bytes() > 1, executor, workspace) {
    for (const Pass& pass : plan.passes) {
      match_tilings_.push_back(choose_match_tiling(plan, pass, current_limits()));
      configure_match(plan.group_size, match_tilings_.back());
      filter_tilings_.push_back(choose_filter_tiling(plan, pass, current_limits()));
      configure_filter(geometry(), pass.shrinker);
    }
    workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
      for (size_t i = 0; i < plan.layers.size(); i++) {
        const size_t groups = plan.max_groups(plan.layers[i]);
        Workspace::Arena& arena = plan.uses_settling ? arenas.history : arenas.scratch;
        groups_[i] = arena.array<Offset>(groups * match_count(plan.group_size));
      }
    });
  }

 private:
  void match(int pass, Batch batch) override {
    cuda::match(queue(), geometry_in(pass, batch), match_tilings_[pass], guides(), noise(),
                groups_);
  }

  void filter(int pass, Batch batch) override {
    cuda::filter(queue(), geometry_in(pass, batch), filter_tilings_[pass], filter_input(pass),
                 groups_, accumulators());
  }

  std::vector<MatchTiling> match_tilings_;
  std::vector<FilterTiling> filter_tilings_;
  Groups groups_{};
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Engine> make_cuda_engine(const Plan& plan, Executor& executor,
                                         Workspace& workspace) {
  return std::make_unique<cuda::TiledEngine>(plan, executor, workspace);
}

}  // namespace cudafilters::denoise::bm3d
