#include "kernels/denoise/bm3d/engine.h"

#include "kernels/core/trace.h"

namespace cudafilters::denoise::bm3d {

void Engine::denoise(const Image& in, const Params& params, const Image& out) {
  const TraceRange range("BM3D");
  for (int i = 0; i < kMaxChannels; i++) {
    const float sigma = given_sigma(params, i) * static_cast<float>(params.strength);
    noise_[i] = {};
    noise_[i].white_sigma = usable_sigma(sigma, plan_.sample);
  }
  prepare(in);
  run_passes(params.estimate);
  normalise(in, params.view, out);
}

void Engine::denoise(const Planes& in, const Noise& noise, Estimate estimate, const Planes& out) {
  const TraceRange range("BM3D");
  noise_ = noise;
  if (!plan_.uses_settling) {
    for (ChannelNoise& channel : noise_) channel.settling = {};
  }
  prepare(in);
  run_passes(estimate);
  normalise(in, out);
}

void Engine::run_passes(Estimate estimate) {
  const int passes = estimate == Estimate::kBasic ? 1 : static_cast<int>(plan_.passes.size());
  for (int pass = 0; pass < passes; pass++) {
    const bool matches = plan_.passes[pass].matches;
    if (pass > 0) normalise_to_pilot(matches);
    for (Batch batch{0, plan_.batches}; batch.index < batch.count; batch.index++) {
      // Each batch overwrites the groups of the one before it. So with several batches, even a pass
      // that would reuse the previous pass's groups has to find them again.
      if (matches || batch.count > 1) {
        match(pass, batch);
        throw_if_stopped();
      }
      filter(pass, batch);
      throw_if_stopped();
    }
  }
}

}  // namespace cudafilters::denoise::bm3d
