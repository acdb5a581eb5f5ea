// Queues the same chain of kernels frame after frame, as a CUDA graph. The host then makes a few
// calls for a frame, in place of one for each kernel, and no longer holds up the short ones.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/cuda/device.h"

struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;

namespace cudafilters::cuda {

struct KernelCall {
  const void* kernel;
  std::array<unsigned, 3> grid, block;
  unsigned shared_bytes;

  bool operator==(const KernelCall&) const = default;
};
using Argument = std::span<const std::byte>;

// Each frame is recorded anew, between begin() and end(). If it calls the same kernels as the one
// before, only the arguments that have changed go to the driver, and nothing is allocated.
class Graph {
 public:
  void begin() {
    added_ = 0;
    last_ = {};
  }
  // The kernel waits for the one that was added before it.
  void add(const KernelCall& call, std::span<const Argument> arguments);
  // The kernels from fork() to switch_branch() run beside those from there to join(), and have
  // priority over them. The next kernel waits for both branches. Forks do not nest.
  void fork() {
    other_branch_ = last_;
    is_in_first_branch_ = true;
  }
  void switch_branch() {
    std::swap(other_branch_, last_);
    is_in_first_branch_ = false;
  }
  void join() { last_ |= other_branch_; }
  // `overlaps_launches` is as in Queue.
  void end(bool overlaps_launches);

  // Allocates on the GPU now, so that the first launch() need not.
  void upload(Stream stream) const;
  void launch(Stream stream) const;

 private:
  // A set of nodes, by their indices.
  static constexpr size_t kMaxNodes = 128;
  using Nodes = std::bitset<kMaxNodes>;

  struct Node {
    KernelCall call{};
    Nodes predecessors;
    std::vector<std::vector<std::byte>> arguments;
    std::vector<void*> addresses;  // of the arguments
    bool has_priority = false;
    bool has_changed = false;
    CUgraphNode_st* handle = nullptr;
  };

  void instantiate(bool overlaps_launches);

  std::vector<Node> nodes_;
  size_t added_ = 0;
  Nodes last_, other_branch_;
  bool is_in_first_branch_ = false;
  std::shared_ptr<CUgraph_st> graph_;
  std::shared_ptr<CUgraphExec_st> executable_;  // null if the kernels have changed
};

}  // namespace cudafilters::cuda
