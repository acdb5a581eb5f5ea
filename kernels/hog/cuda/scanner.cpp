// Takes the pyramid levels in batches, which bounds the memory. Each batch is resized, turned into
// blocks and scored.
#include <algorithm>

#include "kernels/hog/cuda/blocks.h"

namespace cudafilters::hog {
namespace cuda {
namespace {

// A pyramid level that would take a batch past these limits starts a new one. The whole pyramid of
// a 1080p frame fits one batch.
constexpr size_t kBatchPixels = 24'000'000;
constexpr size_t kBatchFloats = 16'000'000;

struct Plan {
  std::vector<std::vector<Batch::Picture>> batches;
  size_t max_pixels = 0;
  size_t max_floats = 0;
};

Plan plan_batches(const Params& params, const Pyramid& pyramid) {
  Plan plan;
  size_t pixels = 0;
  size_t floats = 0;
  for (const PyramidLevel& level : pyramid.levels) {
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
    plan.max_pixels = std::max(plan.max_pixels, pixels);
    plan.max_floats = std::max(plan.max_floats, floats + size_t{4} * kScoredRows * blocks.width);
  }
  return plan;
}

// Reorders the weights for Classifier, and pads each block's last quad with zeros.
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
        queue_(make_queue(stream)),
        levels_(packed_source(nullptr, pyramid.levels[0].size, shape.channels)),
        blocks_(model.params, levels_, plan_.max_pixels, workspace_, stream) {
    const std::vector<float> weights = weights_by_quads(model);
    workspace_.allocate(stream, [&](Workspace::Arenas& arenas) {
      taps_ = arenas.constants.copy_of<Tap>(pyramid.taps);
      weights_ = arenas.constants.copy_of<float>(weights);
      levels_.data = arenas.scratch.array<uint8_t>(plan_.max_pixels * shape.channels);
      floats_ = arenas.scratch.array<float>(plan_.max_floats);
      found_ = arenas.scratch.array<unsigned>(1);
      results_ = arenas.readback.array<Results>(1);
    });
  }

  void start(const Source& frame, const Search& search, Stream stream) override {
    queue_.stream = stream;
    Classifier classifier{reinterpret_cast<const float4*>(weights_),
                          model_.bias,
                          model_.params.blocks(model_.window),
                          0,
                          found_,
                          results_->hits.data()};
    check(cudaMemsetAsync(found_, 0, sizeof(unsigned), stream), "start a search");
    for (const std::vector<Batch::Picture>& pictures : plan_.batches) {
      Batch batch = blocks_.new_batch(levels_, false, floats_);
      std::copy(pictures.begin(), pictures.end(), batch.pictures.begin());
      batch.count = static_cast<int>(pictures.size());
      resize_levels(queue_, batch, frame, taps_);
      for_each_phase(model_.params, search, [&](const Phase& phase) {
        const Size rest = phase.rest_of(pictures[0].size);
        if (rest.width < model_.window.width || rest.height < model_.window.height) return;
        batch.origin = phase.origin;
        blocks_.compute(queue_, batch);
        score_windows(queue_, batch, classifier, phase);
      });
      classifier.first_level += batch.count;
    }
    check(
        cudaMemcpyAsync(&results_->found, found_, sizeof(unsigned), cudaMemcpyDeviceToHost, stream),
        "count the hits");
  }

 private:
  struct Results {
    unsigned found;
    std::array<Hit, kMaxHits + 1> hits;
  };

  std::span<const Hit> wait_for_hits() override {
    wait(queue_.stream);
    return {results_->hits.data(), std::min<size_t>(results_->found, results_->hits.size())};
  }

  const Model& model_;
  Plan plan_;
  Queue queue_;
  Workspace workspace_{Backend::Kind::kCuda};
  Source levels_;
  BlockStage blocks_;
  const Tap* taps_ = nullptr;
  const float* weights_ = nullptr;
  float* floats_ = nullptr;
  unsigned* found_ = nullptr;
  Results* results_ = nullptr;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Scanner> make_cuda_scanner(const Source& shape, const Model& model,
                                           const Pyramid& pyramid, Stream stream) {
  return std::make_unique<cuda::CudaScanner>(shape, model, pyramid, stream);
}

}  // namespace cudafilters::hog
