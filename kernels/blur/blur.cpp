// Turns the regions into a mask, picks the sigma for each part of it, and applies that to each
// surface.
#include "kernels/blur/blur.h"

#include <algorithm>
#include <optional>

#include "kernels/blur/mask.h"
#include "kernels/blur/surface_blurrer.h"
#include "kernels/blur/unpacked.h"

namespace cudafilters::blur {
namespace {

Params for_side(Params params, double shorter_side) {
  if (params.relative_sigma == 0) return params;
  params.sigma = std::min(params.relative_sigma * shorter_side, kMaxSigma);
  params.sigma_y = 0;
  params.kernel_size = 0;
  return params;
}

class MaskedBlurrer final : public Blurrer {
 public:
  MaskedBlurrer(Size frame, Field field, const Backend& backend)
      : frame_(frame), field_(field), executor_(backend), workspace_(backend.kind) {}

  void blur(const Image& in, const Image& out, const Params& params, const Regions* regions,
            Stream stream) override {
    executor_.set_stream(stream);
    const Layout layout{regions != nullptr, params.invert,
                        params.relative_sigma > 0 && params.fill == Fill::kBlur};
    if (layout != layout_ || (regions != nullptr && *regions != regions_)) lay_out(layout, regions);
    if (!is_packed(in)) return blur_surfaces(in, out, params);

    if (!unpacked_in_) unpacked_in_.emplace(in, executor_, workspace_);
    if (!unpacked_out_) unpacked_out_.emplace(in, executor_, workspace_);
    unpacked_in_->read(in);
    blur_surfaces(unpacked_in_->image(), unpacked_out_->image(), params);
    unpacked_out_->write(out);
  }

 private:
  struct Layout {
    bool has_regions, invert, is_relative;

    bool operator==(const Layout&) const = default;
  };

  // A part of the mask that gets one blur.
  struct Layer {
    size_t first_rect, rects;
    double shorter_side;
  };

  void blur_surfaces(const Image& in, const Image& out, const Params& params) {
    if (surfaces_.empty()) add_surfaces(in);
    for (SurfaceBlurrer& surface : surfaces_) {
      surface.begin_frame(in, out);
      if (!covers_frame()) surface.copy_all();
      for (const Layer& layer : layers_) {
        surface.apply(for_side(params, layer.shorter_side),
                      std::span(rects_).subspan(layer.first_rect, layer.rects));
      }
    }
  }

  void add_surfaces(const Image& shape) {
    for (const draw::Placement& placement : draw::find_surfaces(shape, field_))
      surfaces_.emplace_back(placement, executor_, workspace_);
  }

  void lay_out(Layout layout, const Regions* regions) {
    layout_.reset();
    layers_.clear();
    rects_.clear();
    if (regions != nullptr) {
      regions_ = *regions;
    } else {
      regions_.clear();
      regions_.add_rectangle({0, 0}, {1.0 * frame_.width, 1.0 * frame_.height});
    }
    const auto add_layer = [&](int first, int end, double shorter_side) {
      if (layers_.empty() || layers_.back().shorter_side != shorter_side)
        layers_.push_back({rects_.size(), 0, shorter_side});
      rasteriser_.cover(regions_, first, end, frame_, layout.invert, rects_);
      layers_.back().rects = rects_.size() - layers_.back().first_rect;
    };
    if (layout.is_relative && !layout.invert) {
      // Where regions overlap, the stronger blur comes last.
      by_side_.clear();
      for (int i = 0; i < regions_.size(); i++) by_side_.emplace_back(regions_.shorter_side(i), i);
      std::sort(by_side_.begin(), by_side_.end());
      for (const auto& [side, i] : by_side_) add_layer(i, i + 1, side);
    } else {
      add_layer(0, regions_.size(), std::min(frame_.width, frame_.height));
    }
    layout_ = layout;
  }

  [[nodiscard]] bool covers_frame() const {
    return rects_.size() == 1 && rects_[0].width() == frame_.width &&
           rects_[0].height() == frame_.height;
  }

  Size frame_;
  Field field_;
  Executor executor_;
  Workspace workspace_;
  std::vector<SurfaceBlurrer> surfaces_;
  std::optional<Unpacked> unpacked_in_, unpacked_out_;

  // The mask is rasterised again only when the layout or the regions change.
  std::optional<Layout> layout_;
  Regions regions_;
  Rasteriser rasteriser_;
  std::vector<std::pair<double, int>> by_side_;
  std::vector<Layer> layers_;
  std::vector<Rect> rects_;
};

}  // namespace

std::unique_ptr<Blurrer> make_blurrer(Size frame, Field field, const Backend& backend) {
  return std::make_unique<MaskedBlurrer>(frame, field, backend);
}

}  // namespace cudafilters::blur
