// Owns the CUDA back end's memory and queues its stages.
#include <optional>
#include <utility>
#include <vector>

#include "kernels/denoise/bm3d/cuda/stages.h"
#include "kernels/denoise/bm3d/passes.h"

namespace cudafilters::denoise {
namespace gpu {
namespace {

// Enough to fill the GPU; cuFFT gets no faster with more.
constexpr int kFourierChunkValues = 4 << 20;

// The most steps in a level that leave room for a channel's range and its overshoot.
float fixed_scale_of(const Plan& plan) {
  static_assert(128 * (kMidLevel + kMaxOvershoot) < kFixedZero);
  static_assert(64 * (kMidLevel + kMaxOvershoot) / kInvSqrt3 < kFixedZero);
  if (plan.sample.bytes() == 1 && !plan.is_far) return 0;
  return plan.colour == Colour::kRgb ? 64 : 128;
}

class CudaPasses final : public Passes {
 public:
  CudaPasses(const Plan& plan, const Backend& backend)
      : Passes(plan, backend),
        queue_{backend.stream, cuda::kernels_may_overlap()},
        match_tiling_(choose_match_tiling(plan, cuda::current_limits())) {
    work_.group_size = plan.group_size;
    work_.is_far = plan.is_far;
    work_.colour = plan.colour;
    work_.fixed_scale = fixed_scale_of(plan);
    configure_match(work_, match_tiling_);
    if (plan.is_fourier) {
      add_fourier();
    } else {
      for (const Pass& pass : plan.passes) add_pass(pass);
    }
    for (const Layer& layer : plan.layers) add_layer(layer);
  }

  void denoise(const Image& in, const Image& out, const Params& params, Stream stream) override {
    queue_.stream = stream;
    for (int i = 0; i < kMaxChannels; i++) {
      const float sigma = given_sigma(params, i) * static_cast<float>(params.strength);
      work_.channels[i].given_sigma = usable_sigma(sigma, plan().sample);
      work_.channels[i].varying = {};
    }
    prepare(queue_, work_, in);
    run_passes(params.estimate);
    finish_image(queue_, work_, in, out, params.view);
    swap_weights();
  }

  void denoise_floats(const FloatChannels& channels, Estimate estimate, Stream stream) override {
    queue_.stream = stream;
    for (int i = 0; i < kMaxChannels; i++) work_.channels[i].varying = channels[i].noise;
    prepare_floats(queue_, work_, channels, plan().chroma_shift_y);
    run_passes(estimate);
    finish_floats(queue_, work_, channels);
    swap_weights();
  }

 private:
  template <typename T>
  T* keep(cuda::DeviceMemory<T> memory) {
    T* address = memory.get();
    memory_.emplace_back(std::move(memory));
    return address;
  }

  template <typename T>
  T* allocate(size_t count) {
    return keep(cuda::allocate_device<T>(count, queue_.stream));
  }

  void add_pass(const Pass& pass) {
    const WarpMatrices matrices = make_warp_matrices(pass.transform);
    PassWork& work = passes_.emplace_back();
    work.index = static_cast<int>(passes_.size()) - 1;
    work.shrinker = pass.shrinker;
    work.matrices = keep(cuda::upload<WarpMatrices>({&matrices, 1}, queue_.stream));
    if (pass.shrinker == Shrinker::kFitted) {
      work.curves = keep(cuda::upload<Curve>({pass.curves, kCurves}, queue_.stream));
      for (int i = 0; i < kCurves; i++) work.half_curves[i] = make_half_curve(pass.curves[i]);
    }
    if (work_.is_far) return;
    work.tiling = choose_filter_tiling(plan(), pass.shrinker, cuda::current_limits());
    configure_filter_near(work_, pass.shrinker);
  }

  // Chunks are of one size, so that one plan serves all.
  void add_fourier() {
    const int values = work_.group_size * kBlockSize;
    const int all_pairs = plan().most_groups(plan().layers.front()) / 2;
    const int pairs = min(all_pairs, kFourierChunkValues / values);
    fft_.emplace(std::array{kBlock, kBlock, work_.group_size}, pairs);
    const size_t count = pairs;
    chunk_ = {pairs, allocate<Complex>(count * values), allocate<Complex>(count * values),
              allocate<float>(count * 2)};
  }

  void add_layer(const Layer& layer) {
    const int pitch = round_up(layer.x.size + kRowOverhang, kRowAlignment);
    const size_t pixels = static_cast<size_t>(pitch) * layer.y.size;
    const size_t groups = plan().most_groups(layer);
    const size_t matches = groups * match_count(work_.group_size);
    LayerWork& work = work_.layers[work_.layer_count++];
    work = {layer, pitch, allocate<int8_t>(pixels), nullptr, nullptr, nullptr};
    if (work_.is_far) {
      work.window_keys = allocate<uint32_t>(matches);
      work.far_groups = allocate<FarBlock>(groups * work_.group_size);
    } else {
      work.near_groups = allocate<Offset>(matches);
    }
    for (int i = 0; i < layer.channels; i++) {
      ChannelWork& channel = work_.channels[layer.first_channel + i];
      work_.is_far ? add_planes<WideSums>(channel, pixels)
                   : add_planes<NarrowSums>(channel, pixels);
    }
  }

  template <typename Sums>
  void add_planes(ChannelWork& channel, size_t pixels) {
    channel.noisy = allocate<Sample>(pixels);
    channel.basic = allocate<Sample>(pixels);
    channel.sums = allocate<typename Sums::Noise>(pixels);
    channel.weights = allocate<typename Sums::CornerWeight>(pixels);
    channel.next_weights = allocate<typename Sums::CornerWeight>(pixels);
  }

  void select(const Piece& piece) {
    for (int i = 0; i < work_.layer_count; i++) work_.layers[i].select(piece);
  }

  void match(const Piece& piece) override {
    select(piece);
    gpu::match(queue_, work_, match_tiling_);
  }

  void filter(size_t pass, const Piece& piece) override {
    select(piece);
    if (fft_)
      return filter_fourier(queue_, work_, static_cast<int>(pass), plan().passes[pass].shrinker,
                            chunk_, *fft_);
    if (work_.is_far) return filter_far(queue_, work_, passes_[pass]);
    filter_near(queue_, work_, passes_[pass]);
  }

  void finish_basic(bool renews_guide) override {
    gpu::finish_basic(queue_, work_, renews_guide);
    swap_weights();
  }

  bool catch_up() override {
    if (plan().is_slow) cuda::check(cudaStreamSynchronize(queue_.stream), "denoise");
    return plan().is_slow;
  }

  void swap_weights() {
    for (ChannelWork& channel : work_.channels) std::swap(channel.weights, channel.next_weights);
  }

  std::vector<cuda::DeviceMemory<void>> memory_;
  cuda::Queue queue_;
  MatchTiling match_tiling_;
  std::vector<PassWork> passes_;
  std::optional<cuda::Fft> fft_;
  FourierWork chunk_{};
  Work work_{};
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Passes> make_cuda_passes(const Plan& plan, const Backend& backend) {
  return std::make_unique<gpu::CudaPasses>(plan, backend);
}

}  // namespace cudafilters::denoise
