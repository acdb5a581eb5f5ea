// What the stages of one algorithm run on: a share of the CPU's threads, or a CUDA stream.
#pragma once

#include <cstdint>

#include "kernels/core/cpu/threads.h"
#include "kernels/core/cuda/graph.h"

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

  // Calls `work`, which must queue nothing but kernels, and on a GPU queues those as one graph.
  // Stages swap pairs of buffers from frame to frame, so two graphs take turns.
  template <typename Work>
  void run_as_graph(Work work) {
    if (!is_cuda()) return work();
    record(work).launch(stream());
  }
  // Makes those graphs ahead of time. On a GPU it calls `work` twice, but runs no kernel.
  template <typename Work>
  void prepare_graphs(Work work) {
    for (size_t i = 0; is_cuda() && i < graphs_.size(); i++) record(work).upload(stream());
  }

  // Makes both calls, whose work must be independent. In a graph it overlaps, the first has
  // priority, and what is queued afterwards waits for both.
  template <typename First, typename Second>
  void in_parallel(First first, Second second) {
    cuda::Graph* graph = queue_.graph;
    if (graph != nullptr) graph->fork();
    first();
    if (graph != nullptr) graph->switch_branch();
    second();
    if (graph != nullptr) graph->join();
  }

 private:
  template <typename Work>
  const cuda::Graph& record(Work work) {
    cuda::Graph& graph = graphs_[recordings_++ % graphs_.size()];
    graph.begin();
    queue_.graph = &graph;
    work();
    queue_.graph = nullptr;
    graph.end(queue_.overlaps_launches);
    return graph;
  }

  Backend::Kind kind_;
  const std::atomic<bool>* stop_;
  cpu::Threads threads_;
  int64_t cpu_targets_;
  cuda::Queue queue_;
  std::array<cuda::Graph, 2> graphs_;
  size_t recordings_ = 0;
};

}  // namespace cudafilters
