#include "kernels/blur/surface_blurrer.h"

#include <algorithm>

#include "kernels/draw/rects.h"

namespace cudafilters::blur {
namespace {

Rect bounds_of(std::span<const Rect> rects) {
  Rect bounds = rects.front();
  for (const Rect& rect : rects) {
    bounds = {std::min(bounds.left, rect.left), std::min(bounds.top, rect.top),
              std::max(bounds.right, rect.right), std::max(bounds.bottom, rect.bottom)};
  }
  return bounds;
}

}  // namespace

SurfaceBlurrer::SurfaceBlurrer(const draw::Placement& placement, Executor& executor,
                               Workspace& workspace)
    : placement_(placement),
      executor_(executor),
      workspace_(workspace),
      engine_(executor.is_cuda() ? make_cuda_engine(executor) : make_cpu_engine(executor)) {}

void SurfaceBlurrer::begin_frame(const Image& in, const Image& out) {
  in_ = placement_.surface_of(in);
  out_ = placement_.surface_of(out);
}

void SurfaceBlurrer::copy_all() {
  draw::copy_rects(executor_, in_, out_, std::array{in_.bounds()});
}

void SurfaceBlurrer::apply(const Params& params, std::span<const Rect> mask) {
  rects_.clear();
  for (const Rect& rect : mask) {
    if (const std::optional<Rect> own = placement_.project(rect, in_)) rects_.push_back(*own);
  }
  if (rects_.empty()) return;
  if (params.fill == Fill::kBlur) return blur(params);
  draw::fill_rects(executor_, out_, placement_.pixel_of(params.fill_levels, out_.sample), rects_);
}

const Surface& SurfaceBlurrer::scratch() {
  if (scratch_.data != nullptr) return scratch_;
  constexpr int kRowAlignment = 128;
  Surface surface = in_;
  surface.stride = round_up(in_.row_samples() * in_.step, kRowAlignment);
  workspace_.allocate(executor_.stream(), [&](Workspace::Arenas& arenas) {
    surface.data = arenas.scratch.array<uint8_t>(surface.stride * surface.height);
  });
  return scratch_ = surface;
}

void SurfaceBlurrer::blur(const Params& params) {
  Size spacing = placement_.subsampling;
  if (placement_.field != Field::kFrame) spacing.height *= 2;
  filter_.set(specify_filter(params, in_.sample, spacing));
  if (filter_.is_identity()) return draw::copy_rects(executor_, in_, out_, rects_);
  // Many small rectangles cost less as one: their bounding box is filtered into scratch, and they
  // are copied out of it.
  const Rect bounds = bounds_of(rects_);
  double cost_apart = 0;
  for (const Rect& rect : rects_) cost_apart += cost_of(rect);
  const std::span filtered =
      cost_apart <= cost_of(bounds) ? std::span<const Rect>(rects_) : std::span(&bounds, 1);
  const bool is_direct = filtered.size() == rects_.size();
  for (const Rect& rect : filtered)
    engine_->filter({in_, is_direct ? out_ : scratch(), filter_, rect});
  if (!is_direct) draw::copy_rects(executor_, scratch_, out_, rects_);
}

double SurfaceBlurrer::cost_of(Rect rect) const {
  const auto reach = [](const AxisFilter& axis) {
    return axis.step > 1 ? 4.0 * axis.radius() : axis.radius();
  };
  return engine_->cost_of_a_call() +
         (rect.width() + reach(filter_.x)) * (rect.height() + reach(filter_.y));
}

}  // namespace cudafilters::blur
