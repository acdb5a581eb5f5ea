// What the stages of one algorithm run on: a share of the CPU's threads, or a CUDA stream.
#pragma once

#include <cstdint>

#include "kernels/core/cpu/threads.h"
#include "kernels/core/cuda/device.h"

namespace cudafilters {

class Executor {
 public:
  explicit Executor(const Backend& backend);

  [[nodiscard]] Backend::Kind kind() const { return kind_; }
  [[nodiscard]] bool is_cuda() const { return kind_ == Backend::Kind::kCuda; }
  [[nodiscard]] bool should_stop() const { return stop_ != nullptr && *stop_; }

  cpu::Threads& threads() { return threads_; }
  // The instruction sets that this CPU has, as Highway's target bits.
  [[nodiscard]] int64_t cpu_targets() const { return cpu_targets_; }

  [[nodiscard]] const cuda::Queue& queue() const { return queue_; }
  [[nodiscard]] Stream stream() const { return queue_.stream; }
  // Each frame may come on another stream.
  void set_stream(Stream stream) { queue_.stream = stream; }

  // Until this is called, in_parallel() overlaps nothing.
  void add_side_stream();
  // Makes both calls, whose work must be independent. A GPU overlaps it, and what is queued
  // afterwards waits for both.
  template <typename First, typename Second>
  void in_parallel(First first, Second second) {
    if (!side_stream_) {
      first();
      return second();
    }
    const Fork fork(*this);
    first();
    queue_.stream = side_stream_.get();
    second();
  }

 private:
  // Starts the side stream where the queue's stream is, and in the end returns to that.
  class Fork {
   public:
    explicit Fork(Executor& executor);
    ~Fork();
    Fork(const Fork&) = delete;
    Fork& operator=(const Fork&) = delete;

   private:
    Executor& executor_;
    Stream stream_;
  };

  Backend::Kind kind_;
  const std::atomic<bool>* stop_;
  cpu::Threads threads_;
  int64_t cpu_targets_;
  cuda::Queue queue_;
  cuda::OwnedStream side_stream_;
  cuda::Event event_;
};

}  // namespace cudafilters
