#include "gst/bm3d/processor.h"

#define GST_CAT_DEFAULT cudabm3d_debug

namespace cudafilters::bm3d {
namespace {

class Bm3dProcessor final : public Processor {
 public:
  Bm3dProcessor(GstElement* element, const Settings& settings, const Setup& setup,
                std::atomic<float>& measured_sigma)
      : element_(element),
        settings_(settings),
        backend_(setup.backend),
        measured_sigma_(measured_sigma) {}

  ~Bm3dProcessor() override { measured_sigma_ = 0; }

  void process(const Task& task) override {
    if (!denoiser_ || method_ != settings_.method) configure(task);
    try {
      denoiser_->denoise(task.in, task.out, settings_, task.stream.handle);
    } catch (...) {
      denoiser_ = nullptr;  // a denoiser that stopped in mid-frame cannot be used again
      throw;
    }
  }

  void after_frame() override { measured_sigma_ = denoiser_->luma_sigma(); }

  void reset() override {
    if (denoiser_) (*denoiser_).reset();
  }

 private:
  void configure(const Task& task) {
    const Plane& luma = task.in.planes[0];
    GST_DEBUG_OBJECT(element_, "setting up for %dx%d", luma.width, luma.height);
    denoiser_ = nullptr;  // frees the old memory before the new is allocated
    method_ = settings_.method;
    backend_.stream = task.stream.handle;
    if (backend_.kind == Backend::Kind::kCuda) backend_.context = task.device->identity();
    denoiser_ = denoise::make_denoiser(task.in, method_, backend_);
  }

  GstElement* element_;
  const Settings& settings_;
  Backend backend_;
  std::atomic<float>& measured_sigma_;

  denoise::Method method_;  // that the denoiser was made for
  std::unique_ptr<denoise::Denoiser> denoiser_;
};

}  // namespace

std::unique_ptr<Processor> make_processor(GstElement* element, const Settings& settings,
                                          const Setup& setup, std::atomic<float>& measured_sigma) {
  return std::make_unique<Bm3dProcessor>(element, settings, setup, measured_sigma);
}

}  // namespace cudafilters::bm3d
