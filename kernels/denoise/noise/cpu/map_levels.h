// Chooses the noise levels on the CPU.
#pragma once

#include "kernels/denoise/cpu/regions.h"
#include "kernels/denoise/noise/map_levels.h"

namespace cudafilters::denoise::noise::cpu {

using denoise::cpu::FeatureBatch;
using denoise::cpu::RegionBatch;
using denoise::cpu::TileWindow;

// Runs for each batch of regions of each channel.
struct MapLevelsInBatches {
  MapLevels kernel;

  static Range batches_of(Range regions) { return RegionBatch::all_of(regions); }

  void operator()(int number, int y, int channel) const {
    const LevelFeatures& features = kernel.features;
    const Table<Levels>& levels = kernel.levels[channel];
    const RegionBatch batch(levels, number, y);
    const NoiseProfile& profile = features.noise.profiles[channel];
    if (!profile.is_measured) {
      for (int x = batch.first; x < batch.end; x++) levels.at(x, y) = Levels::uniform();
      return;
    }
    const TileWindow textures(features.textures[channel], batch);
    const TileWindow residuals(features.prediction.residuals[channel], batch);
    const TileWindow priors(features.prediction.priors[channel], batch);
    FeatureBatch<kLevelFeatures> inputs(batch);
    for (int x = batch.first; x < batch.end; x++)
      features.of(x, y, channel, textures, residuals, priors, [&] { return inputs.column(x); });
    inputs.evaluate(kernel.fitted->levels);
    for (int x = batch.first; x < batch.end; x++)
      kernel.store(x, y, channel, profile, features.level(x, y, channel), inputs.outputs(x));
  }
};

}  // namespace cudafilters::denoise::noise::cpu
