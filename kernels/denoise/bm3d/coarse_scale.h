// The stage that runs BM3D again at a quarter of the size, for blotches that are larger than a
// block.
#pragma once

#include "kernels/denoise/bm3d/engine.h"
#include "kernels/denoise/layout.h"

namespace cudafilters::denoise::bm3d {

// The noise that was removed is the difference between these.
struct Denoised {
  Planes before, after;
};

class CoarseScale {
 public:
  // `fine` is the layout of images of this shape at full size.
  CoarseScale(const Image& shape, const Layout& fine, Executor& executor, Workspace& workspace);

  [[nodiscard]] std::span<const Pass> passes() const { return engine_->plan().passes; }

  // `fine` is the result of BM3D at full size. The planes are valid until the next call.
  const Denoised& denoise(const Planes& fine, const FrameNoise& noise,
                          const FloatTables& fine_sigma_maps);

 private:
  Executor& executor_;
  int channels_;
  std::unique_ptr<Engine> engine_;
  Denoised planes_;
  FloatTables sigma_maps_;
};

}  // namespace cudafilters::denoise::bm3d
