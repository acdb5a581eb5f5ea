#include "kernels/core/executor.h"

#include <hwy/targets.h>

namespace cudafilters {

Executor::Executor(const Backend& backend)
    : kind_(backend.kind),
      stop_(backend.stop),
      threads_(is_cuda() ? 1 : backend.threads),
      cpu_targets_(is_cuda() ? 0 : hwy::SupportedTargets()),
      queue_(is_cuda() ? cuda::make_queue(backend.stream) : cuda::Queue{}) {}

}  // namespace cudafilters
