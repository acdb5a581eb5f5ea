#include "kernels/core/cuda/graph.h"

#include <cstring>
#include <utility>

#include "kernels/core/cuda/runtime.h"

namespace cudafilters::cuda {
namespace {

cudaKernelNodeParams parameters_of(const KernelCall& call, std::vector<void*>& arguments) {
  const auto sizes = [](const std::array<unsigned, 3>& of) { return dim3(of[0], of[1], of[2]); };
  return {const_cast<void*>(call.kernel),
          sizes(call.grid),
          sizes(call.block),
          call.shared_bytes,
          arguments.data(),
          nullptr};
}

// Graphs can overlap launches from CUDA 12.3 on, in both the toolkit and the driver.
cudaError_t add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to,
                     [[maybe_unused]] bool overlaps) {
#if CUDART_VERSION >= 12030
  cudaGraphEdgeData edge{};
  int driver = 0;
  if (overlaps && cudaDriverGetVersion(&driver) == cudaSuccess && driver >= 12030) {
    edge.from_port = cudaGraphKernelNodePortProgrammatic;
    edge.type = cudaGraphDependencyTypeProgrammatic;
  }
#endif
#if CUDART_VERSION >= 13000
  return cudaGraphAddDependencies(graph, &from, &to, &edge, 1);
#else
#if CUDART_VERSION >= 12030
  if (edge.type != 0) return cudaGraphAddDependencies_v2(graph, &from, &to, &edge, 1);
#endif
  return cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
}

// Such a kernel takes little from any other, and would hold up its frame if it waited for one.
bool is_small(const KernelCall& call) {
  constexpr size_t kFewBlocks = 200;
  return size_t{call.grid[0]} * call.grid[1] * call.grid[2] < kFewBlocks;
}

void give_priority(cudaGraphNode_t node) {
  cudaKernelNodeAttrValue highest{};
  check(cudaDeviceGetStreamPriorityRange(nullptr, &highest.priority), "make a graph");
  check(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributePriority, &highest),
        "make a graph");
}

}  // namespace

void Graph::add(const KernelCall& call, std::span<const Argument> arguments) {
  if (added_ == kMaxNodes) throw Error("A frame has more kernels than its graph can hold");
  if (added_ == nodes_.size()) nodes_.emplace_back();
  Node& node = nodes_[added_];
  if (node.call != call || node.predecessors != last_) executable_ = nullptr;
  node.call = call;
  node.has_priority = is_in_first_branch_ || is_small(call);
  node.predecessors = std::exchange(last_, Nodes().set(added_++));
  node.arguments.resize(arguments.size());
  node.addresses.resize(arguments.size());
  for (size_t i = 0; i < arguments.size(); i++) {
    std::vector<std::byte>& kept = node.arguments[i];
    if (kept.size() == arguments[i].size() &&
        std::memcmp(kept.data(), arguments[i].data(), kept.size()) == 0)
      continue;
    kept.assign(arguments[i].begin(), arguments[i].end());
    node.addresses[i] = kept.data();
    node.has_changed = true;
  }
}

void Graph::end(bool overlaps_launches) {
  if (added_ < nodes_.size()) executable_ = nullptr;
  nodes_.resize(added_);
  if (!executable_) return instantiate(overlaps_launches);
  for (Node& node : nodes_) {
    if (!std::exchange(node.has_changed, false)) continue;
    const cudaKernelNodeParams parameters = parameters_of(node.call, node.addresses);
    check(cudaGraphExecKernelNodeSetParams(executable_.get(), node.handle, &parameters),
          "update a graph");
  }
}

void Graph::instantiate(bool overlaps_launches) {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "make a graph");
  graph_ = {graph, cudaGraphDestroy};
  for (Node& node : nodes_) {
    const cudaKernelNodeParams parameters = parameters_of(node.call, node.addresses);
    check(cudaGraphAddKernelNode(&node.handle, graph, nullptr, 0, &parameters), "make a graph");
    node.has_changed = false;
    if (node.has_priority) give_priority(node.handle);
    const bool overlaps = overlaps_launches && node.predecessors.count() == 1;
    for (size_t i = 0; i < nodes_.size(); i++) {
      if (node.predecessors[i])
        check(add_edge(graph, nodes_[i].handle, node.handle, overlaps), "make a graph");
    }
  }
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagUseNodePriority),
        "make a graph");
  executable_ = {executable, cudaGraphExecDestroy};
}

void Graph::upload(Stream stream) const {
  check(cudaGraphUpload(executable_.get(), stream), "upload a graph");
}

void Graph::launch(Stream stream) const {
  check(cudaGraphLaunch(executable_.get(), stream), "start a graph");
}

}  // namespace cudafilters::cuda
