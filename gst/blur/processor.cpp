#include "gst/blur/processor.h"

#include "gst/base/colour.h"

#define GST_CAT_DEFAULT cudagaussianblur_debug

namespace cudafilters::blur {
namespace {

class BlurProcessor final : public Processor {
 public:
  BlurProcessor(const FrameSettings& settings, const Setup& setup)
      : settings_(settings),
        info_(setup.info),
        blurrer_(make_blurrer(frame(), setup.field, setup.backend)) {}

  void process(const Task& task) override {
    Params params = static_cast<const Params&>(settings_);
    params.fill_levels = levels_of(settings_.fill_color, info_);
    settings_.mask.collect(task.in_buffer, frame(), settings_.first_frame, regions_);
    blurrer_->blur(task.in, task.out, params, settings_.mask.is_whole_frame() ? nullptr : &regions_,
                   task.stream.handle);
  }

 private:
  [[nodiscard]] Size frame() const { return {info_.width, info_.height}; }

  const FrameSettings& settings_;
  GstVideoInfo info_;
  std::unique_ptr<Blurrer> blurrer_;
  Regions regions_;  // a member, so that each frame reuses its memory
};

}  // namespace

std::unique_ptr<Processor> make_processor(GstElement* element, const FrameSettings& settings,
                                          const Setup& setup) {
  GST_DEBUG_OBJECT(element, "setting up for %dx%d", setup.info.width, setup.info.height);
  return std::make_unique<BlurProcessor>(settings, setup);
}

}  // namespace cudafilters::blur
