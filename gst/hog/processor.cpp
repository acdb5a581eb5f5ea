#include "gst/hog/processor.h"

#include "gst/base/colour.h"
#include "gst/base/search_mark.h"
#include "gst/hog/descriptor_pool.h"
#include "gst/hog/metas.h"
#include "gst/hog/timeline.h"
#include "kernels/draw/draw.h"

namespace cudafilters::hog {
namespace {

constexpr guint32 kBlack = 0xff000000;
constexpr guint32 kWhite = 0xffffffff;
constexpr guint32 kGreen = 0xff00ff00;

class HogProcessor final : public Processor {
 public:
  HogProcessor(GstElement* element, const FrameSettings& settings, const Setup& setup)
      : element_(element), settings_(settings), setup_(setup), timeline_(setup.info) {}

  void process(const Task& task) override {
    if (!describer_ || settings_.params != params_ || settings_.model != model_ ||
        settings_.mode != mode_)
      configure(task);
    Stream stream = task.stream.handle;
    DescriptorPool::Descriptor descriptor{};
    if (settings_.attach_descriptor || shows_glyphs()) {
      descriptor = pool_->acquire(task.stream);
      describer_->describe(task.in, descriptor.data, stream);
    }
    if (settings_.attach_descriptor)
      attach_descriptor(task.out_buffer, params_, frame(), descriptor.buffer.get());

    timestamp_ = GST_BUFFER_PTS(task.in_buffer);
    detections_ = {};
    if (model_) search(task);
    mark_as_searched(task.out_buffer, {element_, settings_.boxes_label()}, frame());
    if (!task.out.planes[0].empty()) draw_view(task, descriptor.data);
  }

  [[nodiscard]] bool reads_chroma() const override { return settings_.mode == Mode::kCover; }

  void after_frame() override {
    if (!settings_.post_messages) return;
    gst_element_post_message(element_,
                             new_detections_message(GST_OBJECT(element_), timestamp_,
                                                    settings_.effective_label(), detections_));
  }

  void reset() override {
    if (coverer_) (*coverer_).reset();
    timeline_.reset();
  }

 private:
  using Detections = std::span<const Detection>;

  [[nodiscard]] Size frame() const { return {setup_.info.width, setup_.info.height}; }

  [[nodiscard]] bool shows_glyphs() const {
    return settings_.view == View::kGlyphs || settings_.view == View::kOverlay;
  }

  void configure(const Task& task) {
    // Frees the old memory before the new is allocated.
    describer_.reset();
    detector_.reset();
    coverer_.reset();
    timeline_.reset();
    pool_.reset();
    params_ = settings_.params;
    model_ = settings_.model;
    mode_ = settings_.mode;
    Backend backend = setup_.backend;
    backend.stream = task.stream.handle;
    pool_ = std::make_unique<DescriptorPool>(
        params_.descriptor_floats(frame()),
        backend.kind == Backend::Kind::kCuda ? task.device : nullptr);
    if (mode_ == Mode::kCover) {
      coverer_ = make_coverer(task.in, *model_, backend);
    } else if (model_) {
      detector_ = make_detector(task.in, *model_, backend);
    }
    describer_ = make_describer(task.in, params_, backend);
  }

  void search(const Task& task) {
    if (coverer_) {
      detections_ =
          coverer_->cover(task.in, {settings_.camera, settings_.search.hit_threshold},
                          {timeline_.advance(timestamp_), timestamp_}, task.stream.handle);
    } else {
      detections_ = detector_->detect(task.in, settings_.search, task.stream.handle);
    }
    attach_detections(task.out_buffer, settings_.effective_label(), detections_);
  }

  void draw_view(const Task& task, const float* descriptor) {
    Stream stream = task.stream.handle;
    if (!painter_) painter_.emplace(task.out, setup_.backend);
    if (settings_.view == View::kGlyphs) {
      const draw::Rect all{0, 0, frame().width, frame().height};
      painter_->fill(task.out, levels_of(kBlack, setup_.info), {&all, 1}, stream);
    } else {
      painter_->copy(task.in, task.out, stream);
    }
    if (settings_.view == View::kBoxes) {
      outlines_.clear();
      for (const Detection& box : detections_) add_outline(box);
      painter_->fill(task.out, levels_of(kGreen, setup_.info), outlines_, stream);
    }
    if (shows_glyphs())
      describer_->draw_glyphs(descriptor, task.out, levels_of(kWhite, setup_.info)[0], stream);
  }

  void add_outline(const Detection& box) {
    constexpr int kRowsPerPixelOfLine = 360;
    const int line = std::max(2, frame().height / kRowsPerPixelOfLine);
    const int left = box.x;
    const int top = box.y;
    const int right = left + box.width;
    const int bottom = top + box.height;
    outlines_.push_back({left, top, right, top + line});
    outlines_.push_back({left, bottom - line, right, bottom});
    outlines_.push_back({left, top, left + line, bottom});
    outlines_.push_back({right - line, top, right, bottom});
  }

  GstElement* element_;
  const FrameSettings& settings_;
  Setup setup_;
  Timeline timeline_;

  // All of this is made anew when the params, the model or the mode change.
  Params params_;
  std::shared_ptr<const Model> model_;
  Mode mode_ = Mode::kDetect;
  std::unique_ptr<DescriptorPool> pool_;
  std::unique_ptr<Describer> describer_;
  std::unique_ptr<Detector> detector_;
  std::unique_ptr<Coverer> coverer_;

  std::optional<draw::Painter> painter_;
  std::vector<draw::Rect> outlines_;
  Detections detections_;
  GstClockTime timestamp_ = GST_CLOCK_TIME_NONE;
};

}  // namespace

std::unique_ptr<Processor> make_processor(GstElement* element, const FrameSettings& settings,
                                          const Setup& setup) {
  return std::make_unique<HogProcessor>(element, settings, setup);
}

}  // namespace cudafilters::hog
