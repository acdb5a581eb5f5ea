// Chooses the weights on the CPU.
#pragma once

#include "kernels/denoise/blend/weights.h"
#include "kernels/denoise/cpu/regions.h"

namespace cudafilters::denoise::blend::cpu {

using denoise::cpu::FeatureBatch;
using denoise::cpu::RegionBatch;
using denoise::cpu::TileWindow;

// Runs for each batch of regions of each channel.
struct ChooseWeightsInBatches {
  struct RemovalWindows {
    TileWindow<Moments> removed, change;
    TileWindow<Products> products;
  };

  ChooseWeights kernel;

  static Range batches_of(Range regions) { return RegionBatch::all_of(regions); }

  void operator()(int number, int y, int channel) const {
    const BlendFeatures& features = kernel.features;
    const Table<Weights>& weights = kernel.weights[channel];
    const RegionBatch batch(weights, number, y);
    if (!features.evidence.noise.profiles[channel].is_measured) {
      for (int x = batch.first; x < batch.end; x++) weights.at(x, y) = Weights::none();
      return;
    }
    const Removals& tiles = features.removals[channel];
    const RemovalWindows windows{
        {tiles.removed, batch}, {tiles.change, batch}, {tiles.products, batch}};
    FeatureBatch<kBlendFeatures> inputs(batch);
    for (int x = batch.first; x < batch.end; x++)
      features.of(x, y, channel, windows, [&] { return inputs.column(x); });
    inputs.evaluate(kernel.fitted->blend);
    for (int x = batch.first; x < batch.end; x++)
      kernel.store(x, y, channel, features.local_noise(x, y, channel), inputs.outputs(x));
  }
};

}  // namespace cudafilters::denoise::blend::cpu
