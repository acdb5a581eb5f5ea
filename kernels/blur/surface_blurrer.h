// Blurs or fills the masked part of one surface.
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
  const Surface& allocate_once(Surface& scratch);
  const Surface& dense_input();
  void blur(const Params& params);
  [[nodiscard]] double cost_of(Rect rect) const;

  draw::Placement placement_;
  Executor& executor_;
  Workspace& workspace_;
  std::unique_ptr<Engine> engine_;
  Filter filter_;
  std::vector<Rect> rects_;
  // These scratch surfaces have no gaps between their samples, because the engines allow none.
  Surface unpacked_, blurred_;

  // These are for the current frame.
  Surface in_, out_;
  bool is_unpacked_ = false;
};

}  // namespace cudafilters::blur
