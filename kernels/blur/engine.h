// What a back end does for the blur: it filters one rectangle of one surface.
#pragma once

#include <memory>

#include "kernels/blur/job.h"
#include "kernels/core/executor.h"

namespace cudafilters::blur {

// Each surface has an engine of its own, so that the weights which an engine derives from a filter
// can be kept from frame to frame.
class Engine {
 public:
  virtual ~Engine() = default;

  // A pixel gets the same value whatever the job's rectangle.
  virtual void filter(const Job& job) = 0;
  // The fixed cost of a call to filter(), as roughly the pixels that it could filter in that time.
  [[nodiscard]] virtual double cost_of_a_call() const = 0;
};

// The executor outlives the engine.
std::unique_ptr<Engine> make_cpu_engine(Executor& executor);
std::unique_ptr<Engine> make_cuda_engine(Executor& executor);

}  // namespace cudafilters::blur
