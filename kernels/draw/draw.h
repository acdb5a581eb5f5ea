// Copies whole frames, and paints solid rectangles on them.
#pragma once

#include <span>
#include <vector>

#include "kernels/core/executor.h"
#include "kernels/draw/surface.h"

namespace cudafilters::draw {

// The images have the shape that this was made for, and lie in its back end's memory. CUDA work is
// only queued.
class Painter {
 public:
  Painter(const Image& shape, const Backend& backend)
      : executor_(backend), placements_(find_surfaces(shape, Field::kFrame)) {}

  void copy(const Image& in, const Image& out, Stream stream);
  // The rectangles are in luma pixels. They may overlap, and may leave the frame.
  void fill(const Image& out, const Levels& levels, std::span<const Rect> rects, Stream stream);

 private:
  Executor executor_;
  std::vector<Placement> placements_;
  std::vector<Rect> projected_;
};

}  // namespace cudafilters::draw
