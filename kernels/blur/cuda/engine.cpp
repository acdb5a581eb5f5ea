// Picks the kernel for each filter, and keeps its weights on the GPU.
#include "kernels/blur/engine.h"

#include <optional>
#include <utility>

#include "kernels/blur/cuda/stages.h"
#include "kernels/blur/cuda/tensor.h"
#include "kernels/core/workspace.h"

namespace cudafilters::blur {
namespace cuda {
namespace {

void require_whole_words(const Surface& surface) {
  if (!surface.is_aligned(surface.sample.bytes())) {
    throw Error(
        "A frame in GPU memory has 16-bit samples at odd addresses. Give it even offsets and "
        "strides.");
  }
}

class CudaEngine final : public Engine {
 public:
  explicit CudaEngine(const Executor& executor) : queue_(executor.queue()) {}

  void filter(const Job& job) override {
    require_whole_words(job.in);
    require_whole_words(job.out);
    const Filter& filter = job.filter;
    reserve(max(filter.x.taps.size(), filter.y.taps.size()),
            filter.is_resampled() ? resampling_floats(job) : 0);
    if (uploaded_ != filter.spec) upload_weights(job);
    if (suits_tensor_cores(filter)) return filter_integer(queue_, job, tensor_weights_);

    const Axis x{taps_x_, filter.x.radius(), filter.x.step};
    const Axis y{taps_y_, filter.y.radius(), filter.y.step};
    if (!filter.is_resampled()) return filter_direct(queue_, job, x, y);
    filter_resampled(queue_, job, x, y, coarse_);
  }

  [[nodiscard]] double cost_of_a_call() const override { return 2e6; }

 private:
  // Freeing memory waits for the GPU. The capacity therefore doubles, so that a slowly growing
  // sigma seldom needs a new allocation.
  void reserve(size_t taps, size_t coarse_floats) {
    if (taps <= max_taps_ && coarse_floats <= max_coarse_floats_) return;
    const auto grown = [](size_t room, size_t needed) {
      return needed > room ? max(needed, 2 * room) : room;
    };
    taps = grown(std::exchange(max_taps_, 0), max<size_t>(taps, kMaxKernelSize));
    coarse_floats = grown(std::exchange(max_coarse_floats_, 0), coarse_floats);
    uploaded_.reset();
    workspace_.release();
    workspace_.allocate(queue_.stream, [&](Workspace::Arenas& arenas) {
      tensor_weights_ = arenas.constants.array<TensorWeights>(1);
      taps_x_ = arenas.constants.array<float>(taps);
      taps_y_ = arenas.constants.array<float>(taps);
      coarse_ = arenas.scratch.array<float>(coarse_floats);
    });
    max_taps_ = taps;
    max_coarse_floats_ = coarse_floats;
  }

  void upload_weights(const Job& job) {
    uploaded_.reset();
    if (suits_tensor_cores(job.filter)) {
      const TensorWeights weights = make_tensor_weights(job.filter, job.in.channels);
      workspace_.upload<TensorWeights>(tensor_weights_, {&weights, 1}, queue_.stream);
    } else {
      workspace_.upload<float>(taps_x_, job.filter.x.taps, queue_.stream);
      workspace_.upload<float>(taps_y_, job.filter.y.taps, queue_.stream);
    }
    uploaded_ = job.filter.spec;
  }

  const Queue& queue_;
  Workspace workspace_{Backend::Kind::kCuda};
  size_t max_taps_ = 0;
  size_t max_coarse_floats_ = 0;
  TensorWeights* tensor_weights_ = nullptr;
  float* taps_x_ = nullptr;
  float* taps_y_ = nullptr;
  float* coarse_ = nullptr;
  std::optional<FilterSpec> uploaded_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Engine> make_cuda_engine(Executor& executor) {
  return std::make_unique<cuda::CudaEngine>(executor);
}

}  // namespace cudafilters::blur
