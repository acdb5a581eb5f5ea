// What each back end supplies: the stages of BM3D's passes. Their order is the same for both.
#pragma once

#include <utility>

#include "kernels/denoise/bm3d/noise.h"

namespace cudafilters::denoise {

class Passes {
 public:
  virtual ~Passes() = default;

  [[nodiscard]] const Plan& plan() const { return plan_; }

  // From picture to picture, for white noise of given levels.
  virtual void denoise(const Image& in, const Image& out, const Params& params, Stream stream) = 0;
  // For noise that varies.
  virtual void denoise_floats(const FloatChannels& channels, Estimate estimate, Stream stream) = 0;

 protected:
  Passes(Plan plan, const Backend& backend) : plan_(std::move(plan)), stop_(backend.stop) {}

  [[nodiscard]] bool should_stop() const { return stop_ != nullptr && *stop_; }

  // From prepared planes to the sums of the last pass.
  void run_passes(Estimate estimate);

 private:
  virtual void match(const Piece& piece) = 0;
  virtual void filter(size_t pass, const Piece& piece) = 0;
  // Turns the sums into the next pass's pilot, and if asked into the first layer's guide too.
  virtual void finish_basic(bool renews_guide) = 0;
  // Between stages: waits for them if that is worth its cost, and says whether it did.
  virtual bool catch_up() = 0;

  void heed_stop();

  Plan plan_;
  const std::atomic<bool>* stop_;
};

std::unique_ptr<Passes> make_passes(const Plan& plan, const Backend& backend);
std::unique_ptr<Passes> make_cpu_passes(const Plan& plan, const Backend& backend);
std::unique_ptr<Passes> make_cuda_passes(const Plan& plan, const Backend& backend);

}  // namespace cudafilters::denoise
