#include "kernels/denoise/bm3d/passes.h"

namespace cudafilters::denoise {

void Passes::run_passes(Estimate estimate) {
  const Layer& luma = plan_.layers.front();
  const size_t count = estimate == Estimate::kBasic ? 1 : plan_.passes.size();
  for (size_t pass = 0; pass < count; pass++) {
    const bool matches = plan_.passes[pass].matches;
    if (pass > 0) finish_basic(matches);
    // With several batches, each finds its groups gone.
    const int windows = matches || plan_.batches > 1 ? luma.x.windows() * luma.y.windows() : 0;
    for (int batch = 0; batch < plan_.batches; batch++) {
      for (int window = 0; window < windows; window++) {
        match({batch, plan_.batches, window % luma.x.windows(), window / luma.x.windows()});
        heed_stop();
      }
      filter(pass, {batch, plan_.batches});
      heed_stop();
    }
  }
}

void Passes::heed_stop() {
  if (catch_up() && should_stop()) throw Stopped();
}

std::unique_ptr<Passes> make_passes(const Plan& plan, const Backend& backend) {
  return backend.kind == Backend::Kind::kCuda ? make_cuda_passes(plan, backend)
                                              : make_cpu_passes(plan, backend);
}

}  // namespace cudafilters::denoise
