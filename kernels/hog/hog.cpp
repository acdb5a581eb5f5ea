#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <tuple>

#include "kernels/hog/backends.h"
#include "kernels/hog/grouping.h"

namespace cudafilters::hog {
namespace {

class PyramidDetector final : public Detector {
 public:
  PyramidDetector(Model model, const Backend& backend)
      : model_(std::move(model)), backend_(backend) {}

  std::span<const Detection> detect(const Image& in, const Search& search, Stream stream) override {
    const Source frame = source_of(in, Variant::kOpenCv);
    if (search.scale_step != scale_step_) configure(frame, search.scale_step, stream);
    boxes_.clear();
    if (!scanner_) return boxes_;

    scanner_->start(frame, search, stream);
    for (const Hit& hit : scanner_->finish()) boxes_.push_back(box_of(hit));
    if (search.group_threshold > 0) grouper_.group(boxes_, search.group_threshold);
    for (Detection& box : boxes_) {
      box.width = std::min(box.width, frame.size.width - box.x);
      box.height = std::min(box.height, frame.size.height - box.y);
    }
    std::sort(boxes_.begin(), boxes_.end(), [](const Detection& a, const Detection& b) {
      return std::tie(b.score, a.y, a.x, a.width, a.height) <
             std::tie(a.score, b.y, b.x, b.width, b.height);
    });
    for (int id = 0; Detection & box : boxes_) box.id = id++;
    return boxes_;
  }

 private:
  void configure(const Source& frame, double scale_step, Stream stream) {
    scale_step_.reset();
    scanner_.reset();
    pyramid_.emplace(frame.size, model_, Scales{.step = scale_step});
    backend_.stream = stream;
    scanner_ = make_scanner(frame, model_, *pyramid_, backend_);
    scale_step_ = scale_step;
  }

  [[nodiscard]] Detection box_of(const Hit& hit) const {
    const auto scaled = [scale = pyramid_->levels[hit.level].scale](int value) {
      return static_cast<int>(std::rint(value * scale));
    };
    return {scaled(hit.x), scaled(hit.y), scaled(model_.window.width), scaled(model_.window.height),
            hit.score};
  }

  Model model_;
  Backend backend_;
  std::optional<double> scale_step_;
  std::optional<Pyramid> pyramid_;
  std::unique_ptr<Scanner> scanner_;
  Grouper grouper_;
  std::vector<Detection> boxes_;
};

void require_descriptor_to_fit(Size picture, const Params& params) {
  std::ignore = params.descriptor_floats(picture);
}

}  // namespace

size_t Params::descriptor_floats(Size picture) const {
  const Size count = blocks(picture);
  const size_t floats = static_cast<size_t>(count.width) * count.height * block_floats();
  if (floats > kMaxDescriptorFloats) {
    const auto mebibytes = [](size_t n) {
      return std::to_string(n * sizeof(float) >> 20) + " MiB";
    };
    throw Error("A frame's descriptor would take " + mebibytes(floats) + ", and the limit is " +
                mebibytes(kMaxDescriptorFloats) +
                ". Use larger cells, smaller blocks, fewer bins or smaller frames.");
  }
  return floats;
}

std::span<const Hit> Scanner::finish() {
  const std::span<const Hit> hits = wait_for_hits();
  if (hits.size() <= kMaxHits) return hits;
  throw Error("More than " + std::to_string(kMaxHits) +
              " windows of one frame reach hit-threshold. Raise it.");
}

std::unique_ptr<Scanner> make_scanner(const Source& shape, const Model& model,
                                      const Pyramid& pyramid, const Backend& backend) {
  if (pyramid.levels.empty()) return nullptr;
  require_descriptor_to_fit(pyramid.levels[0].size, model.params);
  return backend.kind == Backend::Kind::kCuda
             ? make_cuda_scanner(shape, model, pyramid, backend.stream)
             : make_cpu_scanner(shape, model, pyramid, backend.threads);
}

std::unique_ptr<Describer> make_describer(const Image& shape, const Params& params,
                                          const Backend& backend) {
  const Source source = source_of(shape, params.variant);
  require_descriptor_to_fit(source.size, params);
  return backend.kind == Backend::Kind::kCuda ? make_cuda_describer(source, params, backend.stream)
                                              : make_cpu_describer(source, params, backend.threads);
}

std::unique_ptr<Detector> make_detector(const Image& shape, const Model& model,
                                        const Backend& backend) {
  require_descriptor_to_fit({shape.planes[0].width, shape.planes[0].height}, model.params);
  return std::make_unique<PyramidDetector>(model, backend);
}

}  // namespace cudafilters::hog
