// Stands in for this folder in a build without CUDA.
#include "kernels/core/cuda/absent.h"

#include "kernels/draw/rects.h"

namespace cudafilters::draw::cuda {

void copy_rects(const Queue& /*queue*/, const Surface& /*in*/, const Surface& /*out*/,
                std::span<const Rect> /*rects*/) {
  throw_absent();
}

void fill_rects(const Queue& /*queue*/, const Surface& /*out*/, Pixel /*pixel*/,
                std::span<const Rect> /*rects*/) {
  throw_absent();
}

}  // namespace cudafilters::draw::cuda
