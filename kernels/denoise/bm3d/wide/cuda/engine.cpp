// The CUDA engine for global groups.
#include "kernels/denoise/bm3d/cuda/engine.h"

#include <optional>

#include "kernels/denoise/bm3d/wide/cuda/stages.h"
#include "kernels/denoise/bm3d/wide/wide.h"

namespace cudafilters::denoise::bm3d::wide {
namespace cuda {
namespace {

// A chunk of this many values fills the GPU. cuFFT gets no faster with more.
constexpr int kFourierChunkValues = 4 << 20;

class GlobalEngine final : public CudaEngine<GlobalPrecision> {
 public:
  GlobalEngine(const Plan& plan, Executor& executor, Workspace& workspace)
      : CudaEngine(plan, true, executor, workspace),
        windows_(plan),
        tiling_(choose_any_search_tiling(plan)) {
    configure_match_window(plan.group_size);
    // All chunks have one size, so that one cuFFT plan serves them all.
    const int values = plan.group_size * kBlockSize;
    if (plan.basis == Basis::kFourier) {
      fourier_.pairs = min(plan.max_groups(plan.layers.front()) / 2, kFourierChunkValues / values);
      fft_.emplace(std::array{kBlock, kBlock, plan.group_size}, fourier_.pairs);
    }
    workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
      for (size_t i = 0; i < plan.layers.size(); i++) {
        const size_t groups = plan.max_groups(plan.layers[i]);
        keys_[i] = arenas.scratch.array<uint32_t>(groups * match_count(plan.group_size));
        groups_[i] = arenas.scratch.array<GlobalBlock>(groups * plan.group_size);
      }
      const size_t pairs = fourier_.pairs;
      fourier_.noisy = arenas.scratch.array<Complex>(pairs * values);
      fourier_.pilot = arenas.scratch.array<Complex>(pairs * values);
      fourier_.kept = arenas.scratch.array<float>(pairs * 2);
    });
  }

 private:
  void match(int pass, Batch batch) override {
    for (int window = 0; window < windows_.count(); window++) {
      if (window > 0) throw_if_stopped();
      Geometry selected = geometry_in(pass, batch);
      for (int i = 0; i < selected.layer_count; i++) windows_.select(window, selected.layers[i]);
      match_window(queue(), selected, tiling_, guides(), keys_, groups_);
    }
  }

  void filter(int pass, Batch batch) override {
    const Geometry selected = geometry_in(pass, batch);
    if (!fft_) return filter_global(queue(), selected, filter_input(pass), groups_, accumulators());
    filter_fourier(queue(), selected, filter_input(pass), groups_, *fft_, fourier_, accumulators());
  }

  Windows windows_;
  Tiling tiling_;
  WindowKeys keys_{};
  GlobalGroups groups_{};
  std::optional<Fft> fft_;
  FourierScratch fourier_{};
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Engine> make_cuda_engine(const Plan& plan, Executor& executor,
                                         Workspace& workspace) {
  return std::make_unique<cuda::GlobalEngine>(plan, executor, workspace);
}

}  // namespace cudafilters::denoise::bm3d::wide
