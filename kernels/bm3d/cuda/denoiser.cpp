// Owns the CUDA back end's memory and queues its stages.
#include <atomic>
#include <utility>
#include <vector>

#include "kernels/bm3d/backends.h"
#include "kernels/bm3d/cuda/stages.h"

namespace cudafilters::bm3d {
namespace gpu {
namespace {

class CudaDenoiser final : public Denoiser {
 public:
  CudaDenoiser(const Plan& plan, Stream stream)
      : overlap_(cuda::kernels_may_overlap()),
        noise_(allocate<NoiseWork>(1, stream)),
        matrices_(allocate<WarpMatrices>(plan.transforms.size(), stream)),
        measured_luma_sigma_(cuda::allocate_pinned<float>()),
        tiling_(choose_tiling(plan.layers.front().x, cuda::current_limits())) {
    configure_match(tiling_);
    configure_filter(tiling_);
    const std::array matrices = {make_warp_matrices(plan.transforms[0]),
                                 make_warp_matrices(plan.transforms[1])};
    cuda::upload_to<WarpMatrices>(matrices_, matrices, stream);
    for (const Layer& layer : plan.layers) add_layer(layer, stream);
  }

  void denoise(const Image& in, const Image& out, const Params& params, Stream stream) override {
    const cuda::Queue queue{stream, overlap_};
    set_noise_levels(params);
    // Chroma is measured only when luma is.
    if (work_.channels[0].measured_sigma != nullptr) {
      measure_noise(queue, work_, in, static_cast<float>(params.strength), noise_,
                    measured_luma_sigma_.get());
    }
    prepare(queue, work_, in);
    match(queue, work_, tiling_);
    run_pass(queue, Pass::kThreshold);
    if (params.estimate == Estimate::kFinal) {
      finish_basic(queue, work_);
      swap_weights();
      run_pass(queue, Pass::kWiener);
    }
    finish_image(queue, work_, in, out, params.view);
    swap_weights();
  }

  [[nodiscard]] float luma_sigma() const override {
    const ChannelWork& luma = work_.channels[0];
    return luma.measured_sigma != nullptr ? std::atomic_ref(*measured_luma_sigma_).load()
                                          : luma.given_sigma;
  }

 private:
  template <typename T>
  T* allocate(size_t count, Stream stream) {
    cuda::DeviceMemory<T> memory = cuda::allocate_device<T>(count, stream);
    T* address = memory.get();
    memory_.emplace_back(std::move(memory));
    return address;
  }

  void add_layer(const Layer& layer, Stream stream) {
    const int pitch = round_up(layer.x.size + kRowOverhang, kRowAlignment);
    const size_t pixels = static_cast<size_t>(pitch) * layer.y.size;
    const size_t groups = static_cast<size_t>(layer.x.cells) * layer.y.cells * kCellBlocks;
    work_.layers[work_.layer_count++] = {layer, pitch, allocate<int8_t>(pixels, stream),
                                         allocate<Group>(groups, stream)};
    for (int i = 0; i < layer.channels; i++) {
      ChannelWork& channel = work_.channels[layer.first_channel + i];
      channel.noisy = allocate<__half>(pixels, stream);
      channel.basic = allocate<__half>(pixels, stream);
      channel.sums = allocate<NoiseSum>(pixels, stream);
      channel.weights = allocate<CornerWeight>(pixels, stream);
      channel.next_weights = allocate<CornerWeight>(pixels, stream);
    }
  }

  void set_noise_levels(const Params& params) {
    for (int i = 0; i < kMaxChannels; i++) {
      const float given = given_sigma(params, i);
      work_.channels[i].given_sigma = usable_sigma(given * static_cast<float>(params.strength));
      work_.channels[i].measured_sigma = given < 0 ? &noise_->sigmas[i] : nullptr;
    }
  }

  void run_pass(const cuda::Queue& queue, Pass pass) {
    filter(queue, work_, tiling_, pass, matrices_ + static_cast<int>(pass));
  }

  void swap_weights() {
    for (ChannelWork& channel : work_.channels) std::swap(channel.weights, channel.next_weights);
  }

  std::vector<cuda::DeviceMemory<void>> memory_;
  bool overlap_;
  NoiseWork* noise_;
  WarpMatrices* matrices_;
  cuda::PinnedMemory<float> measured_luma_sigma_;
  Tiling tiling_;
  Work work_{};
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Denoiser> make_cuda_denoiser(const Plan& plan, Stream stream) {
  return std::make_unique<gpu::CudaDenoiser>(plan, stream);
}

}  // namespace cudafilters::bm3d
