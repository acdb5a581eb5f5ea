#include "kernels/denoise/bm3d/cpu/engine.h"

#include <algorithm>
#include <span>
#include <utility>

namespace cudafilters::denoise::bm3d::cpu {
namespace {

FloatTables floats_of(const Planes& planes) {
  return {planes[0].as<float>(), planes[1].as<float>(), planes[2].as<float>()};
}

}  // namespace

CpuEngine::CpuEngine(const Plan& plan, Executor& executor, Workspace& workspace)
    : Engine(plan, executor), take_noise_([this](int channel, Run run, RunValues& noise) {
        take_noise(channel, run, noise);
      }) {
  workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
    for (int i = 0; i < layer_count(); i++) {
      const Layer& layer = plan.layers[i];
      guides_[i] = allocate_guide(arenas.history, layer);
      for (int channel = layer.first_channel; channel < layer.end_channel(); channel++) {
        converted_[channel] = arenas.scratch.table<float>(layer.x.size, layer.y.size);
        pilot_[channel] = arenas.scratch.table<float>(layer.x.size, layer.y.size);
      }
    }
  });
}

// Workers only skip their items once a stop is asked for. This throws afterwards, so that no
// exception crosses the threading library.
void CpuEngine::throw_if_stopped() {
  if (executor().should_stop()) throw Stopped();
}

Layer CpuEngine::layer_in(int pass, int layer, Batch batch) const {
  Layer selected = plan().passes[pass].layers[layer];
  selected.select(batch);
  return selected;
}

bool CpuEngine::is_noisy(const Layer& layer) const {
  for (int channel = layer.first_channel; channel < layer.end_channel(); channel++) {
    if (noise()[channel].sigma() > 0) return true;
  }
  return false;
}

template <typename Work>
void CpuEngine::for_each_band(const Layer& layer, const Work& work) {
  executor().threads().for_each(ceil_div(layer.y.size, kBandRows),
                                [&](int band, int /*slot*/) { work(band); });
}

void CpuEngine::prepare(const Image& in) {
  noisy_ = converted_;
  for (int i = 0; i < layer_count(); i++) {
    const Layer& layer = plan().layers[i];
    if (!is_noisy(layer)) continue;
    for_each_band(
        layer, [&](int band) { prepare_band(layer, band, in, noise(), converted_, guides_[i]); });
  }
}

void CpuEngine::prepare(const Planes& in) {
  noisy_ = floats_of(in);
  for (int i = 0; i < layer_count(); i++) {
    const Layer& layer = plan().layers[i];
    if (!is_noisy(layer)) continue;
    for_each_band(layer,
                  [&](int band) { make_guide_band(layer, band, noisy_[0], plan(), guides_[i]); });
  }
}

std::bitset<kCellBlocks> CpuEngine::skipped_groups(const Layer& layer, int cell_x,
                                                   int cell_y) const {
  const auto channels = std::span(noise()).subspan(layer.first_channel, layer.channels);
  std::bitset<kCellBlocks> skipped;
  for (int i = 0; i < kCellBlocks; i++) {
    skipped[i] = std::ranges::all_of(channels, [&](const ChannelNoise& channel) {
      return channel.skips(layer.x, layer.y, cell_x * kCellSide + i % kCellSide,
                           cell_y * kCellSide + i / kCellSide);
    });
  }
  return skipped;
}

bool CpuEngine::is_unchanged(const Layer& layer, int cell_x, int cell_y) const {
  for (int i = 0; i < kCellBlocks * layer.channels; i++) {
    const Settling settling = noise()[layer.first_channel + i / kCellBlocks].settling_at(
        layer.x, layer.y, cell_x * kCellSide + i % kCellSide,
        cell_y * kCellSide + i / kCellSide % kCellSide);
    if (settling != Settling::kUnchanged) return false;
  }
  return true;
}

void CpuEngine::match_cells(int layer_index, const Layer& layer, const StoreMatches& store) {
  const bool has_groups = std::exchange(has_groups_[layer_index], is_noisy(layer));
  if (!is_noisy(layer)) return;
  executor().threads().for_each(layer.x.cells * layer.rows, [&](int cell, int /*slot*/) {
    if (executor().should_stop()) return;
    const int cell_x = cell % layer.x.cells;
    const int cell_y = layer.first_row + cell / layer.x.cells;
    if (has_groups && is_unchanged(layer, cell_x, cell_y)) return;
    CellMatches matches;
    match_cell({layer, cell_x, cell_y, guides_[layer_index], plan().group_size,
                executor().cpu_targets(), skipped_groups(layer, cell_x, cell_y)},
               matches);
    store(cell_x, cell_y, matches);
  });
}

void CpuEngine::filter_cells(int pass, const Layer& layer, Size cells, const FilterCells& filter) {
  const int columns = ceil_div(layer.x.cells, cells.width);
  const int tiles = columns * ceil_div(layer.rows, cells.height);
  executor().threads().for_each(tiles * layer.channels, [&](int item, int slot) {
    const int channel = layer.first_channel + item % layer.channels;
    const int tile = item / layer.channels;
    if (executor().should_stop() || noise()[channel].sigma() == 0) return;
    filter({plan(), pass, layer, tile % columns * cells.width,
            layer.first_row + tile / columns * cells.height, noise()[channel], noisy_[channel],
            pilot_[channel]},
           channel, slot);
  });
}

void CpuEngine::normalise_to_pilot(bool renews_guide) {
  for (const Layer& layer : plan().layers) {
    if (!is_noisy(layer)) continue;
    for_each_band(layer, [&](int band) {
      normalise_band(layer, band, noisy_, take_noise_, pilot_);
      // Subsampled chroma keeps its guide, which is luma scaled down.
      if (renews_guide && layer.first_channel == 0)
        make_guide_band(layer, band, pilot_[0], plan(), guides_[0]);
    });
  }
}

void CpuEngine::normalise(const Image& in, View view, const Image& out) {
  for (const Layer& layer : plan().layers) {
    for_each_band(
        layer, [&](int band) { normalise_band(layer, band, in, take_noise_, noise(), view, out); });
  }
}

void CpuEngine::normalise(const Planes& in, const Planes& out) {
  for (const Layer& layer : plan().layers)
    for_each_band(layer, [&](int band) {
      normalise_band(layer, band, floats_of(in), take_noise_, floats_of(out));
    });
}

}  // namespace cudafilters::denoise::bm3d::cpu
