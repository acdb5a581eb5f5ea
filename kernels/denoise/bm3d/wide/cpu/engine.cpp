// The CPU's engine for global groups.
#include "kernels/denoise/bm3d/cpu/engine.h"

#include "kernels/denoise/bm3d/wide/cpu/stages.h"
#include "kernels/denoise/bm3d/wide/wide.h"

namespace cudafilters::denoise::bm3d::wide {
namespace cpu {
namespace {

class GlobalEngine final : public bm3d::cpu::CpuEngine {
 public:
  GlobalEngine(const Plan& plan, Executor& executor, Workspace& workspace)
      : CpuEngine(plan, executor, workspace), windows_(plan), tiles_(executor.threads().size()) {
    workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
      for (int i = 0; i < layer_count(); i++) {
        const Layer& layer = plan.layers[i];
        groups_[i] = arenas.scratch.table<GlobalBlock>(plan.group_size, plan.max_groups(layer));
        for (int channel = layer.first_channel; channel < layer.end_channel(); channel++)
          accumulators_[channel].allocate(arenas.history, layer);
      }
      if (plan.basis == Basis::kFourier) {
        fourier_scratch_ = arenas.scratch.array<FourierScratch>(executor.threads().size());
      } else {
        for (TileScratch& tile : tiles_) tile = {arenas.scratch, kTileRows};
      }
    });
  }

 private:
  void match(int pass, Batch batch) override {
    for (int window = 0; window < windows_.count(); window++) {
      if (window > 0) throw_if_stopped();
      for (int i = 0; i < layer_count(); i++) {
        Layer layer = layer_in(pass, i, batch);
        windows_.select(window, layer);
        const auto store = [&](int cell_x, int cell_y, const bm3d::cpu::CellMatches& matches) {
          int group = layer.first_group(cell_x, cell_y);
          for (const auto& keys : matches) {
            merge_window(layer, cell_x, cell_y, keys.data(), plan().group_size,
                         groups_[i].row(group++));
          }
        };
        match_cells(i, layer, std::cref(store));
      }
    }
  }

  void filter(int pass, Batch batch) override {
    if (batch.index == 0) {
      for (const GlobalAccumulator& accumulator : accumulators_) accumulator.clear_weights();
    }
    for (int i = 0; i < layer_count(); i++) {
      const auto filter = [&](const FilterJob& job, int channel, int slot) {
        if (fourier_scratch_ == nullptr)
          return filter_cell(job, groups_[i], tiles_[slot], accumulators_[channel]);
        filter_fourier_cell(job, groups_[i], fourier_scratch_[slot], accumulators_[channel]);
      };
      filter_cells(pass, layer_in(pass, i, batch), {1, 1}, std::cref(filter));
    }
  }

  void take_noise(int channel, Run run, RunValues& values) override {
    cpu::take_noise(accumulators_[channel], noise()[channel].sigma(), run, values);
  }

  Windows windows_;
  PerLayer<Groups> groups_;
  PerChannel<GlobalAccumulator> accumulators_;
  // Each thread has a tile, or scratch for the Fourier basis.
  std::vector<TileScratch> tiles_;
  FourierScratch* fourier_scratch_ = nullptr;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Engine> make_cpu_engine(const Plan& plan, Executor& executor,
                                        Workspace& workspace) {
  return std::make_unique<cpu::GlobalEngine>(plan, executor, workspace);
}

}  // namespace cudafilters::denoise::bm3d::wide
