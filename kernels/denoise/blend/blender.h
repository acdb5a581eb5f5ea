// The stage that mixes some of the input and of the previous output into BM3D's estimate.
//
// It sees what the filters removed. Where that does not look like noise, it is put back. Where the
// scene is still, the previous output steadies the new one.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/denoise/bm3d/coarse_scale.h"
#include "kernels/denoise/convert/convert.h"
#include "kernels/denoise/frame_noise.h"
#include "kernels/denoise/layout.h"
#include "kernels/denoise/prediction.h"

namespace cudafilters::denoise::blend {

struct Products;
struct Weights;

// The members of each tile's Removal. They are apart so that a warp's loads are close together.
struct Removals {
  Table<Moments> removed, change;
  Table<Products> products;
};

// What the earlier stages found out about the frame.
struct Evidence {
  FrameNoise noise;
  LevelMap levels;
  Prediction prediction;
  FloatTables variances;  // of each tile after the merge; empty if there was none
};

class Blender {
 public:
  // `fitted` is in the back end's memory.
  Blender(const Layout& layout, const Fitted* fitted, Executor& executor, Workspace& workspace);

  // `estimate` is BM3D's at full size. The result is valid until the next call. It is also written
  // to `destination`, which saves a pass over the frame.
  const Planes& blend(const Planes& input, const Planes& estimate, const bm3d::Denoised& coarse,
                      const Evidence& evidence, const convert::Output& destination = {});

  // What the latest call found for each tile. The fit reads it.
  [[nodiscard]] const PerChannel<Removals>& removals() const { return removals_; }

 private:
  Layout layout_;
  const Fitted* fitted_;
  Executor& executor_;
  // History.
  Planes output_;
  // Scratch.
  Planes removed_;
  PerChannel<Removals> removals_;
  PerChannel<Table<Weights>> weights_;
};

}  // namespace cudafilters::denoise::blend
