// The BM3D stage. Each back end supplies the steps, and their order is the same for all.
#pragma once

#include <memory>
#include <utility>

#include "kernels/core/executor.h"
#include "kernels/core/workspace.h"
#include "kernels/denoise/bm3d/noise.h"
#include "kernels/denoise/bm3d/plan.h"

namespace cudafilters::denoise::bm3d {

class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] const Plan& plan() const { return plan_; }

  // The direct path, from image to image, for white noise of the given sigmas.
  void denoise(const Image& in, const Params& params, const Image& out);
  // From planes to planes, which have the sizes of a Layout for the plan's min_side().
  void denoise(const Planes& in, const Noise& noise, Estimate estimate, const Planes& out);

 protected:
  Engine(Plan plan, Executor& executor) : plan_(std::move(plan)), executor_(executor) {}

  [[nodiscard]] Executor& executor() const { return executor_; }
  // Of the current frame.
  [[nodiscard]] const Noise& noise() const { return noise_; }

  // Called between steps. It throws Stopped if the caller has asked for that.
  virtual void throw_if_stopped() = 0;

 private:
  void run_passes(Estimate estimate);

  // Both make the noisy planes and the guides.
  virtual void prepare(const Image& in) = 0;
  virtual void prepare(const Planes& in) = 0;
  // Finds a batch's groups in the guides.
  virtual void match(int pass, Batch batch) = 0;
  // Filters those groups, and aggregates the noise that it removes.
  virtual void filter(int pass, Batch batch) = 0;
  // Each of these ends a pass: it normalises the aggregated noise, and subtracts it from the input.
  virtual void normalise_to_pilot(bool renews_guide) = 0;
  virtual void normalise(const Image& in, View view, const Image& out) = 0;
  virtual void normalise(const Planes& in, const Planes& out) = 0;

  Plan plan_;
  Executor& executor_;
  Noise noise_;
};

// These filter in tiles. make_engine() in bm3d.h chooses between them and those in wide/.
std::unique_ptr<Engine> make_cpu_engine(const Plan& plan, Executor& executor, Workspace& workspace);
std::unique_ptr<Engine> make_cuda_engine(const Plan& plan, Executor& executor,
                                         Workspace& workspace);

}  // namespace cudafilters::denoise::bm3d
