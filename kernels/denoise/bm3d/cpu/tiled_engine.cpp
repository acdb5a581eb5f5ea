// The CPU's engine for groups that lie within one search window.
#include "kernels/denoise/bm3d/cpu/engine.h"

namespace cudafilters::denoise::bm3d {
namespace cpu {
namespace {

class TiledEngine final : public CpuEngine {
 public:
  TiledEngine(const Plan& plan, Executor& executor, Workspace& workspace)
      : CpuEngine(plan, executor, workspace), tile_scratch_(executor.threads().size()) {
    workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
      for (int i = 0; i < layer_count(); i++) {
        const Layer& layer = plan.layers[i];
        groups_[i] = arenas.history.table<Offset>(plan.group_size, plan.max_groups(layer));
        for (int channel = layer.first_channel; channel < layer.end_channel(); channel++)
          accumulators_[channel].allocate(arenas.history, layer);
      }
      const Layer& luma = plan.layers.front();
      for (TileScratch& scratch : tile_scratch_)
        scratch = {arenas.scratch, luma.y.extent(tile_cells(luma).height)};
    });
  }

 private:
  void match(int pass, Batch batch) override {
    for (int i = 0; i < layer_count(); i++) {
      const Layer layer = layer_in(pass, i, batch);
      const auto store = [&](int cell_x, int cell_y, const CellMatches& matches) {
        const int window_x = layer.x.window_start(cell_x);
        const int window_y = layer.y.window_start(cell_y);
        const int size = plan().group_size;
        Offset* group = groups_[i].row(layer.first_group(cell_x, cell_y));
        for (const auto& keys : matches) {
          for (int j = 0; j < size; j++) group[j] = key_offset(keys[j], window_x, window_y);
          group += size;
        }
      };
      match_cells(i, layer, std::cref(store));
    }
  }

  void filter(int pass, Batch batch) override {
    if (batch.index == 0) {
      for (const Accumulator<TiledPrecision>& accumulator : accumulators_)
        accumulator.clear_weights();
    }
    for (int i = 0; i < layer_count(); i++) {
      const auto filter = [&](const FilterJob& job, int channel, int slot) {
        filter_tile(job, groups_[i], tile_scratch_[slot], accumulators_[channel]);
      };
      filter_cells(pass, layer_in(pass, i, batch), tile_cells(plan().layers[i]), std::cref(filter));
    }
  }

  void take_noise(int channel, Run run, RunValues& values) override {
    cpu::take_noise(accumulators_[channel], noise()[channel].sigma(), run, values);
  }

  PerLayer<Table<Offset>> groups_;
  PerChannel<Accumulator<TiledPrecision>> accumulators_;
  std::vector<TileScratch> tile_scratch_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Engine> make_cpu_engine(const Plan& plan, Executor& executor,
                                        Workspace& workspace) {
  return std::make_unique<cpu::TiledEngine>(plan, executor, workspace);
}

}  // namespace cudafilters::denoise::bm3d
