#include "kernels/blur/painter.h"

#include <algorithm>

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

std::vector<Placement> find_surfaces(const Image& image, Field field) {
  std::vector<Placement> placements;
  for (int i = 0; i < static_cast<int>(image.planes.size()); i++) {
    const Plane& plane = image.planes[i];
    if (plane.empty()) continue;
    const bool is_chroma = image.colour == Colour::kYuv && (i == 1 || i == 2);
    const Size subsampling =
        is_chroma ? Size{1 << image.chroma_shift_x, 1 << image.chroma_shift_y} : Size{1, 1};
    const bool joins =
        i > 0 && plane.step > image.sample.bytes() && plane.step == image.planes[i - 1].step;
    if (!joins) placements.push_back({.subsampling = subsampling, .field = field});
    Placement& placement = placements.back();
    placement.planes[placement.channels++] = i;
    std::sort(placement.planes.begin(), placement.planes.begin() + placement.channels,
              [&](int a, int b) { return image.planes[a].data < image.planes[b].data; });
  }
  return placements;
}

void Painter::begin(const Image& in, const Image& out, Stream stream) {
  in_ = surface_of(in);
  out_ = surface_of(out);
  stream_ = stream;
  is_unpacked_ = false;
}

Surface Painter::surface_of(const Image& image) const {
  const Plane& first = image.planes[placement_.planes[0]];
  return {first.data,          first.stride, first.step / placement_.channels,
          placement_.channels, first.width,  first.height,
          image.sample};
}

void Painter::copy_all() { engine_->copy(in_, out_, std::array{all()}, stream_); }

void Painter::treat(const Params& params, std::span<const Rect> mask) {
  project(mask);
  if (rects_.empty()) return;
  if (params.fill == Fill::kSolid) return fill(params);
  blur(params);
}

void Painter::project(std::span<const Rect> mask) {
  const auto luma_row = [field = placement_.field](int frame_row) {
    if (field == Field::kFrame) return frame_row;
    return field == Field::kTop ? (frame_row + 1) / 2 : frame_row / 2;
  };
  const auto [across, down] = placement_.subsampling;
  rects_.clear();
  for (const Rect& rect : mask) {
    const int top = luma_row(rect.top);
    const int bottom = luma_row(rect.bottom);
    // At some heights the second field's last luma row has no chroma row of its own.
    if (top < bottom) {
      rects_.push_back({rect.left / across, std::min(top / down, in_.height - 1),
                        ceil_div(rect.right, across),
                        std::min(ceil_div(bottom, down), in_.height)});
    }
  }
}

const Surface& Painter::dense(Scratch& scratch) {
  if (!scratch.memory) {
    constexpr int kRowAlignment = 128;
    Surface& surface = scratch.surface = in_;
    surface.step = in_.sample.bytes();
    surface.stride = round_up(in_.row_samples() * surface.step, kRowAlignment);
    scratch.memory = engine_->allocate(surface.stride * surface.height, stream_);
    surface.data = scratch.memory.get();
  }
  return scratch.surface;
}

const Surface& Painter::dense_input() {
  if (in_.is_dense()) return in_;
  if (!is_unpacked_) engine_->copy(in_, dense(unpacked_), std::array{all()}, stream_);
  is_unpacked_ = true;
  return unpacked_.surface;
}

void Painter::fill(const Params& params) {
  Pixel pixel{};
  for (int i = 0; i < placement_.channels; i++)
    pixel[i] = params.fill_levels[placement_.planes[i]] << out_.sample.shift;
  engine_->fill(out_, pixel, rects_, stream_);
}

void Painter::blur(const Params& params) {
  Size spacing = placement_.subsampling;
  if (placement_.field != Field::kFrame) spacing.height *= 2;
  filter_.set(specify_filter(params, in_.sample, spacing));
  if (filter_.is_identity()) return engine_->copy(in_, out_, rects_, stream_);
  const Rect bounds = bounds_of(rects_);
  double cost_apart = 0;
  for (const Rect& rect : rects_) cost_apart += cost_of(rect);
  const std::span windows =
      cost_apart <= cost_of(bounds) ? std::span<const Rect>(rects_) : std::span(&bounds, 1);
  const bool is_direct = windows.size() == rects_.size() && out_.is_dense();
  for (const Rect& window : windows)
    engine_->filter({dense_input(), is_direct ? out_ : dense(blurred_), filter_, window}, stream_);
  if (!is_direct) engine_->copy(blurred_.surface, out_, rects_, stream_);
}

double Painter::cost_of(Rect window) const {
  const auto reach = [](const AxisFilter& axis) {
    return axis.step > 1 ? 4.0 * axis.radius() : axis.radius();
  };
  return engine_->cost_of_a_call() +
         (window.width() + reach(filter_.x)) * (window.height() + reach(filter_.y));
}

}  // namespace cudafilters::blur
