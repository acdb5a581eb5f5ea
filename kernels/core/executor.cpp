#include "kernels/core/executor.h"

#include <hwy/targets.h>

namespace cudafilters {

Executor::Executor(const Backend& backend)
    : kind_(backend.kind),
      stop_(backend.stop),
      threads_(is_cuda() ? 1 : backend.threads),
      cpu_targets_(is_cuda() ? 0 : hwy::SupportedTargets()),
      queue_(is_cuda() ? cuda::make_queue(backend.stream) : cuda::Queue{}) {}

void Executor::add_side_stream() {
  if (!is_cuda()) return;
  side_stream_ = cuda::make_stream();
  event_ = cuda::make_event();
}

Executor::Fork::Fork(Executor& executor) : executor_(executor), stream_(executor.stream()) {
  cuda::record(executor.event_, stream_);
  cuda::queue_wait(executor.event_, executor.side_stream_.get());
}

Executor::Fork::~Fork() {
  cuda::record(executor_.event_, executor_.side_stream_.get());
  cuda::queue_wait(executor_.event_, stream_);
  executor_.set_stream(stream_);
}

}  // namespace cudafilters
