#include "kernels/denoise/denoise.h"

#include <optional>

#include "kernels/denoise/bm3d/camera/cleaner.h"

namespace cudafilters::denoise {
namespace {

// White noise of a given level, in each frame alone, needs only the passes.
bool needs_only_passes(const Params& params) { return params.sigma >= 0 && !params.temporal; }

// A frame that stays as it is need not be measured or remembered.
Params without_idle_stages(const Params& params) {
  if (needs_only_passes(params) || !params.is_identity()) return params;
  return {.sigma = 0, .chroma_sigma = 0};
}

class ChoosingDenoiser final : public Denoiser {
 public:
  ChoosingDenoiser(const Image& shape, const Method& method, const Backend& backend)
      : backend_(backend), passes_(make_passes(make_plan(shape, method), backend)) {}

  void denoise(const Image& in, const Image& out, const Params& wanted, Stream stream) override {
    const Params params = without_idle_stages(wanted);
    given_sigma_.reset();
    if (params.sigma >= 0)
      given_sigma_ = usable_sigma(static_cast<float>(params.sigma * params.strength), in.sample);
    if (needs_only_passes(params)) {
      reset();
      return passes_->denoise(in, out, params, stream);
    }
    backend_.stream = stream;
    if (!cleaner_) cleaner_.emplace(in, *passes_, backend_);
    cleaner_->denoise(in, out, params, stream);
  }

  void reset() override {
    if (cleaner_) cleaner_->reset();
  }

  [[nodiscard]] float luma_sigma() const override {
    return given_sigma_ || !cleaner_ ? given_sigma_.value_or(0) : cleaner_->luma_sigma();
  }

 private:
  Backend backend_;
  std::unique_ptr<Passes> passes_;
  std::optional<camera::Cleaner> cleaner_;
  std::optional<float> given_sigma_;
};

}  // namespace

std::unique_ptr<Denoiser> make_denoiser(const Image& shape, const Method& method,
                                        const Backend& backend) {
  return std::make_unique<ChoosingDenoiser>(shape, method, backend);
}

}  // namespace cudafilters::denoise
