// What the CPU's engines share: preparing and normalising, and the planes between the steps.
#pragma once

#include "kernels/denoise/bm3d/cpu/stages.h"
#include "kernels/denoise/bm3d/engine.h"

namespace cudafilters::denoise::bm3d::cpu {

class CpuEngine : public Engine {
 protected:
  CpuEngine(const Plan& plan, Executor& executor, Workspace& workspace);

  void throw_if_stopped() final;

  [[nodiscard]] int layer_count() const { return static_cast<int>(plan().layers.size()); }
  [[nodiscard]] Layer layer_in(int pass, int layer, Batch batch) const;

  // Matches each cell of the layer's batch and search window, unless the layer has no noise. An
  // unchanged cell keeps its groups.
  using StoreMatches = std::function<void(int cell_x, int cell_y, const CellMatches& matches)>;
  void match_cells(int layer_index, const Layer& layer, const StoreMatches& store);

  // Divides the layer's batch into tiles of this many cells, and filters each in each noisy
  // channel. `slot` is as in Threads::for_each().
  using FilterCells = std::function<void(const FilterJob& job, int channel, int slot)>;
  void filter_cells(int pass, const Layer& layer, Size cells, const FilterCells& filter);

 private:
  virtual void take_noise(int channel, Run run, RunValues& noise) = 0;

  void prepare(const Image& in) final;
  void prepare(const Planes& in) final;
  void normalise_to_pilot(bool renews_guide) final;
  void normalise(const Image& in, View view, const Image& out) final;
  void normalise(const Planes& in, const Planes& out) final;

  [[nodiscard]] bool is_noisy(const Layer& layer) const;
  // Those that every channel of the layer leaves out.
  [[nodiscard]] std::bitset<kCellBlocks> skipped_groups(const Layer& layer, int cell_x,
                                                        int cell_y) const;
  [[nodiscard]] bool is_unchanged(const Layer& layer, int cell_x, int cell_y) const;
  template <typename Work>
  void for_each_band(const Layer& layer, const Work& work);

  PerLayer<Guide> guides_;
  PerLayer<bool> has_groups_{};  // from the latest frame
  FloatTables converted_, pilot_;
  FloatTables noisy_;  // the converted image, or the planes that were given
  TakeNoise take_noise_;
};

}  // namespace cudafilters::denoise::bm3d::cpu
