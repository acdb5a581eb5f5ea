// Takes the levels in batches, which bounds the memory. Each batch is three launches.
#include <algorithm>

#include "kernels/hog/cuda/blocks.h"

namespace cudafilters::hog {
namespace gpu {
namespace {

// A batch takes no further level past these. All of a 1080p frame's fit one.
constexpr size_t kBatchPixels = 24'000'000;
constexpr size_t kBatchFloats = 16'000'000;

struct Plan {
  std::vector<std::vector<Batch::Picture>> batches;
  size_t most_pixels = 0;
  size_t most_floats = 0;
};

Plan plan_batches(const Params& params, const Pyramid& pyramid) {
  Plan plan;
  size_t pixels = 0;
  size_t floats = 0;
  for (const Level& level : pyramid.levels) {
    const Size blocks = params.blocks(level.size);
    const size_t own_pixels = static_cast<size_t>(level.size.width) * level.size.height;
    const size_t own_floats =
        static_cast<size_t>(blocks.width) * blocks.height * round_up(params.block_floats(), 4);
    if (plan.batches.empty() || plan.batches.back().size() == Batch::kMaxPictures ||
        pixels + own_pixels > kBatchPixels || floats + own_floats > kBatchFloats) {
      plan.batches.emplace_back();
      pixels = floats = 0;
    }
    plan.batches.back().push_back({level.size, static_cast<uint32_t>(pixels),
                                   static_cast<uint32_t>(floats),
                                   static_cast<uint32_t>(level.first_tap)});
    pixels += own_pixels;
    floats += own_floats;
    plan.most_pixels = std::max(plan.most_pixels, pixels);
    plan.most_floats = std::max(plan.most_floats, floats + size_t{4} * kScoredRows * blocks.width);
  }
  return plan;
}

// Zeros fill a block's last quad.
std::vector<float> weights_by_quads(const Model& model) {
  const Size window = model.params.blocks(model.window);
  const int floats = model.params.block_floats();
  const Layout from = descriptor_layout(model.params, window);
  const Layout to{4 * window.height, 4, 4 * window.width * window.height};
  std::vector<float> weights(static_cast<size_t>(ceil_div(floats, 4)) * to.quad);
  for (int x = 0; x < window.width; x++) {
    for (int y = 0; y < window.height; y++) {
      for (int value = 0; value < floats; value++)
        weights[to.offset(x, y, value)] = model.weights[from.offset(x, y, value)];
    }
  }
  return weights;
}

class CudaScanner final : public Scanner {
 public:
  CudaScanner(const Source& shape, const Model& model, const Pyramid& pyramid, Stream stream)
      : model_(model),
        plan_(plan_batches(model.params, pyramid)),
        pixels_(cuda::allocate_device<uint8_t>(plan_.most_pixels * shape.channels, stream)),
        levels_(packed_source(pixels_.get(), shape.size, shape.channels)),
        blocks_(model.params, levels_, plan_.most_pixels, stream),
        floats_(cuda::allocate_device<float>(plan_.most_floats, stream)),
        taps_(cuda::upload<Tap>(pyramid.taps, stream)),
        weights_(cuda::upload<float>(weights_by_quads(model), stream)),
        found_(cuda::allocate_device<unsigned>(1, stream)) {}

  std::span<const Hit> scan(const Source& frame, const Search& search, Stream stream) override {
    const cuda::Queue queue{stream, overlap_};
    Classifier classifier{reinterpret_cast<const float4*>(weights_.get()),
                          model_.bias,
                          model_.params.blocks(model_.window),
                          0,
                          found_.get(),
                          results_->hits.data()};
    cuda::check(cudaMemsetAsync(found_.get(), 0, sizeof(unsigned), stream), "start a search");
    for (const std::vector<Batch::Picture>& pictures : plan_.batches) {
      Batch batch = blocks_.new_batch(levels_, false, floats_.get());
      std::copy(pictures.begin(), pictures.end(), batch.pictures.begin());
      batch.count = static_cast<int>(pictures.size());
      resize_levels(queue, batch, frame, taps_.get());
      for_each_phase(model_.params, search, [&](const Phase& phase) {
        const Size rest = phase.rest_of(pictures[0].size);
        if (rest.width < model_.window.width || rest.height < model_.window.height) return;
        batch.origin = phase.origin;
        blocks_.compute(queue, batch);
        score_windows(queue, batch, classifier, phase);
      });
      classifier.first_level += batch.count;
    }
    cuda::check(cudaMemcpyAsync(&results_->found, found_.get(), sizeof(unsigned),
                                cudaMemcpyDeviceToHost, stream),
                "count the hits");
    cuda::check(cudaStreamSynchronize(stream), "finish a search");
    return {results_->hits.data(), std::min<size_t>(results_->found, results_->hits.size())};
  }

 private:
  struct Results {
    unsigned found;
    std::array<Hit, kMaxHits + 1> hits;
  };

  const Model& model_;
  Plan plan_;
  bool overlap_ = cuda::kernels_may_overlap();
  cuda::DeviceMemory<uint8_t> pixels_;
  Source levels_;
  BlockStage blocks_;
  cuda::DeviceMemory<float> floats_;
  cuda::DeviceMemory<Tap> taps_;
  cuda::DeviceMemory<float> weights_;
  cuda::DeviceMemory<unsigned> found_;
  cuda::PinnedMemory<Results> results_ = cuda::allocate_pinned<Results>();
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Scanner> make_cuda_scanner(const Source& shape, const Model& model,
                                           const Pyramid& pyramid, Stream stream) {
  return std::make_unique<gpu::CudaScanner>(shape, model, pyramid, stream);
}

}  // namespace cudafilters::hog
