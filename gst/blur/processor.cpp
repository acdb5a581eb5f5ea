#include "gst/blur/processor.h"

#include <gst/base/gstbasetransform.h>

#include "gst/base/colour.h"
#include "gst/blur/frame_mask.h"

#define GST_CAT_DEFAULT cudagaussianblur_debug

namespace cudafilters::blur {
namespace {

class BlurProcessor final : public Processor {
 public:
  BlurProcessor(GstElement* element, const FrameSettings& settings, MaskWarnings& warnings,
                const Setup& setup)
      : settings_(settings),
        info_(setup.info),
        mask_(GST_BASE_TRANSFORM_SINK_PAD(element), info_, warnings),
        blurrer_(make_blurrer({info_.width, info_.height}, setup.field, setup.backend)) {}

  void process(const Task& task) override {
    Params params = static_cast<const Params&>(settings_);
    params.fill_levels = levels_of(settings_.fill_color, info_);
    const Regions* regions = nullptr;
    if (!settings_.mask.is_whole_frame()) {
      regions = mask_.collect(task.in_buffer, settings_);
      if (regions == nullptr) params.invert = false;
    }
    blurrer_->blur(task.in, task.out, params, regions, task.stream.handle);
  }

 private:
  const FrameSettings& settings_;
  GstVideoInfo info_;
  FrameMask mask_;
  std::unique_ptr<Blurrer> blurrer_;
};

}  // namespace

std::unique_ptr<Processor> make_processor(GstElement* element, const FrameSettings& settings,
                                          MaskWarnings& warnings, const Setup& setup) {
  GST_DEBUG_OBJECT(element, "setting up for %dx%d", setup.info.width, setup.info.height);
  return std::make_unique<BlurProcessor>(element, settings, warnings, setup);
}

}  // namespace cudafilters::blur
