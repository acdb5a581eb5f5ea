#include "kernels/draw/draw.h"

#include "kernels/draw/rects.h"

namespace cudafilters::draw {

void copy_rects(Executor& executor, const Surface& in, const Surface& out,
                std::span<const Rect> rects) {
  if (executor.is_cuda()) return cuda::copy_rects(executor.queue(), in, out, rects);
  cpu::copy_rects(executor.threads(), in, out, rects);
}

void fill_rects(Executor& executor, const Surface& out, Pixel pixel, std::span<const Rect> rects) {
  if (executor.is_cuda()) return cuda::fill_rects(executor.queue(), out, pixel, rects);
  cpu::fill_rects(executor.threads(), out, pixel, rects);
}

void Painter::copy(const Image& in, const Image& out, Stream stream) {
  executor_.set_stream(stream);
  for (const Placement& placement : placements_) {
    const Surface surface = placement.surface_of(out);
    copy_rects(executor_, placement.surface_of(in), surface, std::array{surface.bounds()});
  }
}

void Painter::fill(const Image& out, const Levels& levels, std::span<const Rect> rects,
                   Stream stream) {
  executor_.set_stream(stream);
  const Plane& luma = out.planes[0];
  for (const Placement& placement : placements_) {
    const Surface surface = placement.surface_of(out);
    projected_.clear();
    for (const Rect& rect : rects) {
      const Rect inside{max(rect.left, 0), max(rect.top, 0), min(rect.right, luma.width),
                        min(rect.bottom, luma.height)};
      if (const std::optional<Rect> own = placement.project(inside, surface))
        projected_.push_back(*own);
    }
    fill_rects(executor_, surface, placement.pixel_of(levels, out.sample), projected_);
  }
}

}  // namespace cudafilters::draw
