#include "kernels/hog/cuda/blocks.h"

namespace cudafilters::hog {
namespace cuda {
namespace {

class CudaDescriber final : public Describer {
 public:
  CudaDescriber(const Source& shape, const Params& params, Stream stream)
      : params_(params),
        is_empty_(params.descriptor_floats(shape.size) == 0),
        queue_(make_queue(stream)),
        blocks_(params, shape, static_cast<size_t>(shape.size.width) * shape.size.height,
                workspace_, stream) {}

  void describe(const Image& in, float* descriptor, Stream stream) override {
    if (is_empty_) return;
    Batch batch = blocks_.new_batch(source_of(in, params_.variant), true, descriptor);
    batch.pictures[batch.count++].size = batch.first.size;
    queue_.stream = stream;
    blocks_.compute(queue_, batch);
  }

  void draw_glyphs(const float* descriptor, const Image& picture, int white,
                   Stream stream) override {
    if (is_empty_) return;
    queue_.stream = stream;
    cuda::draw_glyphs(queue_, {params_, blocks_.device_tables(), descriptor, picture, white});
  }

 private:
  Params params_;
  bool is_empty_;
  Queue queue_;
  Workspace workspace_{Backend::Kind::kCuda};
  BlockStage blocks_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Describer> make_cuda_describer(const Source& shape, const Params& params,
                                               Stream stream) {
  return std::make_unique<cuda::CudaDescriber>(shape, params, stream);
}

}  // namespace cudafilters::hog
