// The stage that estimates motion, by hierarchical block matching.
#pragma once

#include <vector>

#include "kernels/core/executor.h"
#include "kernels/denoise/layout.h"
#include "kernels/denoise/motion_field.h"

namespace cudafilters::denoise::temporal {

// The brightness of both frames at one size, with the edge repeated for a margin on each side.
struct PyramidLevel {
  // The margin has room for a block that is half outside, and for a vector that points further out.
  static constexpr int kMargin = 32;
  // Loads of whole words may read this many bytes past a block.
  static constexpr int kOverhang = 4;

  int width = 0;
  int height = 0;
  Table<uint8_t> current, previous;  // each row is a whole number of words
};

class MotionEstimator {
 public:
  MotionEstimator(const Layout& layout, Executor& executor, Workspace& workspace);

  // `previous_luma` is the previous frame after denoising. The field is valid until the next call.
  MotionField estimate(const Image& in, const ChannelPlane& previous_luma);

 private:
  Executor& executor_;
  // Both go from the finest level to the coarsest. Each field is in quarters of its level's pixels.
  std::vector<PyramidLevel> pyramid_;
  std::vector<MotionField> fields_;
};

}  // namespace cudafilters::denoise::temporal
