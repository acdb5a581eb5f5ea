// Owns the CUDA back end's memory, and picks the kernel for each filter.
#include "kernels/blur/engine.h"

#include <optional>
#include <utility>

#include "kernels/blur/cuda/stages.h"
#include "kernels/blur/cuda/tensor.h"

namespace cudafilters::blur {
namespace gpu {
namespace {

template <typename T>
class GrowingMemory {
 public:
  // Freeing waits for the GPU, so a size that creeps up must not do it on every frame.
  T* reserve(size_t count, Stream stream) {
    if (count > capacity_) {
      const size_t wanted = std::max(count, 2 * std::exchange(capacity_, 0));
      memory_.reset();
      memory_ = cuda::allocate_device<T>(wanted, stream);
      capacity_ = wanted;
    }
    return get();
  }

  void upload(std::span<const T> values, Stream stream) {
    cuda::upload_to(reserve(values.size(), stream), values, stream);
  }

  [[nodiscard]] T* get() const { return memory_.get(); }

 private:
  cuda::DeviceMemory<T> memory_;
  size_t capacity_ = 0;
};

void require_whole_words(const Surface& surface) {
  if (!surface.is_aligned(surface.sample.bytes())) {
    throw Error(
        "A frame in GPU memory has 16-bit samples at odd addresses. Give it even offsets and "
        "strides.");
  }
}

class CudaEngine final : public Engine {
 public:
  void filter(const Job& job, Stream stream) override {
    require_whole_words(job.in);
    require_whole_words(job.out);
    const Filter& filter = job.filter;
    if (uploaded_ != filter.spec) upload(job, stream);
    if (suits_tensor_cores(filter))
      return filter_integer(queue(stream), job, tensor_weights_.get());

    const Axis x{taps_x_.get(), filter.x.radius(), filter.x.step};
    const Axis y{taps_y_.get(), filter.y.radius(), filter.y.step};
    if (!filter.is_resampled()) return filter_direct(queue(stream), job, x, y);
    filter_resampled(queue(stream), job, x, y, coarse_.reserve(resampling_floats(job), stream));
  }

  [[nodiscard]] double cost_of_a_call() const override { return 2e6; }

  void copy(const Surface& in, const Surface& out, std::span<const Rect> rects,
            Stream stream) override {
    copy_rects(queue(stream), in, out, rects);
  }

  void fill(const Surface& out, Pixel pixel, std::span<const Rect> rects, Stream stream) override {
    fill_rects(queue(stream), out, pixel, rects);
  }

  std::shared_ptr<uint8_t> allocate(size_t bytes, Stream stream) override {
    return cuda::allocate_device<uint8_t>(bytes, stream);
  }

 private:
  [[nodiscard]] cuda::Queue queue(Stream stream) const { return {stream, overlap_}; }

  void upload(const Job& job, Stream stream) {
    uploaded_.reset();
    if (suits_tensor_cores(job.filter)) {
      tensor_weights_.upload(std::array{make_tensor_weights(job.filter, job.in.channels)}, stream);
    } else {
      taps_x_.upload(job.filter.x.taps, stream);
      taps_y_.upload(job.filter.y.taps, stream);
    }
    uploaded_ = job.filter.spec;
  }

  bool overlap_ = cuda::kernels_may_overlap();
  std::optional<FilterSpec> uploaded_;
  GrowingMemory<TensorWeights> tensor_weights_;
  GrowingMemory<float> taps_x_, taps_y_, coarse_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Engine> make_cuda_engine() { return std::make_unique<gpu::CudaEngine>(); }

}  // namespace cudafilters::blur
