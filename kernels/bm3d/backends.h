// What each back end supplies: its stages. Their order is the same for both.
#pragma once

#include <utility>

#include "kernels/bm3d/bm3d.h"
#include "kernels/bm3d/plan.h"

namespace cudafilters::bm3d {

class StagedDenoiser : public Denoiser {
 protected:
  StagedDenoiser(Plan plan, const Backend& backend) : plan_(std::move(plan)), stop_(backend.stop) {}

  [[nodiscard]] const Plan& plan() const { return plan_; }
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

std::unique_ptr<Denoiser> make_cpu_denoiser(const Plan& plan, const Backend& backend);
std::unique_ptr<Denoiser> make_cuda_denoiser(const Plan& plan, const Backend& backend);

}  // namespace cudafilters::bm3d
