// mode=cover: searches an enlarged, padded frame, and makes a thumbnail of it. Only the hits and
// the thumbnail reach the host.
#include <array>

#include "kernels/hog/backends.h"
#include "kernels/hog/cover/boxes.h"
#include "kernels/hog/cover/tuning.h"

namespace cudafilters::hog {
namespace cover {
namespace {

// Every second scale. Two of these take turns, which halves the time of each frame.
class HalfSearch {
 public:
  HalfSearch(const Source& shape, const Model& model, int parity, const Backend& backend)
      : window_(model.window),
        pyramid_(shape.size, model, scales(shape.size, parity)),
        scanner_(make_scanner(shape, model, pyramid_, backend)) {}

  void start(const Source& frame, double threshold, Stream stream) {
    threshold_ = threshold;
    if (scanner_) scanner_->start(frame, {.hit_threshold = threshold}, stream);
  }

  void finish(std::vector<Candidate>& windows) {
    if (!scanner_) return;
    for (const Hit& hit : scanner_->finish()) {
      const auto x = static_cast<float>(hit.x - tuning::kPadding);
      const auto y = static_cast<float>(hit.y - tuning::kPadding);
      const Box box{x, y, x + static_cast<float>(window_.width),
                    y + static_cast<float>(window_.height)};
      const auto weight = static_cast<float>(min(hit.score - threshold_, kMaxWeight));
      if (weight > 0)
        windows.push_back(
            {box.scaled(static_cast<float>(pyramid_.levels[hit.level].scale)), weight});
    }
  }

 private:
  // This keeps sums of weights finite with any model and threshold.
  static constexpr double kMaxWeight = 1e6;

  static Scales scales(Size frame, int parity) {
    const int pixels = frame.width * frame.height;
    const double zoom = pixels <= tuning::kMaxSmallFrame   ? tuning::kZoom
                        : pixels <= tuning::kMaxLargeFrame ? tuning::kLargeFrameZoom
                                                           : 1;
    return {.first = (parity == 1 ? tuning::kScaleStep : 1) / zoom,
            .step = tuning::kScaleStep * tuning::kScaleStep,
            .padding = tuning::kPadding};
  }

  Size window_;
  Pyramid pyramid_;
  std::unique_ptr<Scanner> scanner_;
  double threshold_ = 0;
};

class TrackingCoverer final : public Coverer {
 public:
  TrackingCoverer(const Source& shape, Model model, const Backend& backend)
      : model_(std::move(model)),
        executor_(backend),
        workspace_(backend.kind),
        halves_{{{shape, model_, 0, backend}, {shape, model_, 1, backend}}},
        box_maker_(shape.size) {
    const Size cells = box_maker_.cells();
    workspace_.allocate(backend.stream, [&](Workspace::Arenas& arenas) {
      for (Table<float>& plane : thumbnail_)
        plane = arenas.readback.table<float>(cells.width, cells.height);
    });
    windows_.reserve(tuning::kMaxGroupedHits);
  }

  std::span<const Detection> cover(const Image& in, const CoverSettings& settings, FrameTime time,
                                   Stream stream) override {
    const bool is_first = box_maker_.begin(time, settings.camera);
    const bool has_foreground = settings.camera != Camera::kMoving;
    executor_.set_stream(stream);
    if (has_foreground) make_thumbnail(executor_, in, box_maker_.cell_side(), thumbnail_);

    turn_ = 1 - turn_;
    const auto searches = is_first ? std::span(halves_) : std::span(halves_).subspan(turn_, 1);
    const double threshold =
        settings.hit_threshold - (is_first ? tuning::kFirstFrameMargin : tuning::kThresholdMargin);
    for (HalfSearch& search : searches)
      search.start(source_of(in, Variant::kOpenCv), threshold, stream);
    // The host finds the foreground while the GPU searches.
    if (has_foreground) box_maker_.take_thumbnail(thumbnail_);
    windows_.clear();
    for (HalfSearch& search : searches) search.finish(windows_);
    return box_maker_.take_hits(windows_);
  }

  void reset() override {
    box_maker_.reset();
    turn_ = 0;
  }

 private:
  Model model_;
  Executor executor_;
  Workspace workspace_;
  std::array<HalfSearch, 2> halves_;
  BoxMaker box_maker_;
  Thumbnail thumbnail_;
  std::vector<Candidate> windows_;
  size_t turn_ = 0;
};

}  // namespace
}  // namespace cover

std::unique_ptr<Coverer> make_coverer(const Image& shape, const Model& model,
                                      const Backend& backend) {
  return std::make_unique<cover::TrackingCoverer>(source_of(shape, Variant::kOpenCv), model,
                                                  backend);
}

}  // namespace cudafilters::hog
