// Blurs or fills the masked part of one surface, which has no gaps between its samples.
#pragma once

#include <span>

#include "kernels/blur/engine.h"
#include "kernels/core/workspace.h"

namespace cudafilters::blur {

class SurfaceBlurrer {
 public:
  // The executor and the workspace outlive this.
  SurfaceBlurrer(const draw::Placement& placement, Executor& executor, Workspace& workspace);

  // The other calls work on these images until the next frame begins.
  void begin_frame(const Image& in, const Image& out);
  void copy_all();
  // Blurs or fills the mask, which is in the frame's luma pixels. A subsampled pixel is inside it
  // if any of its luma pixels is.
  void apply(const Params& params, std::span<const Rect> mask);

 private:
  const Surface& scratch();
  void blur(const Params& params);
  [[nodiscard]] double cost_of(Rect rect) const;

  draw::Placement placement_;
  Executor& executor_;
  Workspace& workspace_;
  std::unique_ptr<Engine> engine_;
  Filter filter_;
  std::vector<Rect> rects_;
  Surface scratch_;  // is allocated when first needed

  // These are for the current frame.
  Surface in_, out_;
};

}  // namespace cudafilters::blur
