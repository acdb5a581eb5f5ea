#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "gst/owned.h"
#include "tools/common/filter_settings.h"
#include "tools/common/turnstile.h"

namespace cudafilters::common {

// All pipelines on a GPU share one CUDA context. Each further context would take half a gigabyte,
// and the GPU runs only one context at a time.
struct Gpu {
  // With this many frames under way, the GPU has work while each thread prepares its next.
  static constexpr int kFramesAtOnce = 4;

  Gpu(int id, Owned<GstContext> context) : id(id), context(std::move(context)) {}

  int id;
  Owned<GstContext> context;
  mutable Turnstile turnstile{kFramesAtOnce};
};

// One user's share of a GPU. The GPU's load is the number of these that exist. Null means the CPU.
using GpuLease = std::shared_ptr<const Gpu>;

// Call it before any other thread starts.
void prepare_environment_for_gpus();

// Throws Failure if CUDA cannot use this GPU.
Owned<GstContext> open_cuda_context(int id);
// The CUcontext, for other libraries that use the GPU.
void* driver_handle(const GstContext* context);
// Page-locked memory, which the GPU copies to and from without the CPU. Null if there is none.
void* allocate_pinned(const GstContext* context, size_t bytes);
void free_pinned(const GstContext* context, void* memory);
// The CUresult that has killed the context, if one has. Only a new process can use the GPU again.
std::optional<int> fatal_cuda_error(const GstContext* context);

// Opens GPUs as they are needed, keeps them open, and spreads users over them.
class GpuPool {
 public:
  using Open = std::function<Owned<GstContext>(int id)>;

  explicit GpuPool(Open open = open_cuda_context) : open_(std::move(open)) {}

  // A lease for each choice. Fixed choices are served first; each automatic one then gets the GPU
  // with the least load, or null if there is no GPU. Throws ConfigError for a fixed GPU that is
  // missing or unusable.
  std::vector<GpuLease> assign(const std::vector<GpuChoice>& choices);

 private:
  void open_enough(const std::vector<GpuChoice>& choices);

  Open open_;
  std::vector<GpuLease> gpus_;  // those that could be opened
  int next_id_ = 0;
  std::map<int, std::string> failures_;  // why the others could not
};

}  // namespace cudafilters::common
