#include "kernels/hog/cuda/blocks.h"

namespace cudafilters::hog {
namespace gpu {
namespace {

class CudaDescriber final : public Describer {
 public:
  CudaDescriber(const Source& shape, const Params& params, Stream stream)
      : params_(params),
        is_empty_(params.descriptor_floats(shape.size) == 0),
        blocks_(params, shape, static_cast<size_t>(shape.size.width) * shape.size.height, stream) {}

  void describe(const Image& in, float* descriptor, Stream stream) override {
    if (is_empty_) return;
    Batch batch = blocks_.new_batch(source_of(in, params_.variant), true, descriptor);
    batch.pictures[batch.count++].size = batch.first.size;
    blocks_.compute({stream, overlap_}, batch);
  }

  void draw_glyphs(const float* descriptor, const Image& picture, int white,
                   Stream stream) override {
    if (is_empty_) return;
    gpu::draw_glyphs({stream, overlap_},
                     {params_, blocks_.device_tables(), descriptor, picture, white});
  }

 private:
  Params params_;
  bool is_empty_;
  bool overlap_ = cuda::kernels_may_overlap();
  BlockStage blocks_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Describer> make_cuda_describer(const Source& shape, const Params& params,
                                               Stream stream) {
  return std::make_unique<gpu::CudaDescriber>(shape, params, stream);
}

}  // namespace cudafilters::hog
