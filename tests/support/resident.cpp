#include "tests/support/resident.h"

#if HAVE_CUDA
#include "kernels/core/cuda/runtime.h"
#endif

namespace cudafilters::test {

Resident::Resident(const Picture& picture, [[maybe_unused]] Backend::Kind kind)
    : picture_(picture), image_(picture_.image()) {
#if HAVE_CUDA
  if (kind != Backend::Kind::kCuda) return;
  const std::vector<uint8_t>& bytes = picture.bytes();
  on_device_ = cuda::allocate_device<uint8_t>(bytes.size(), nullptr);
  cuda::check(cudaMemcpy(on_device_.get(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice),
              "upload");
  image_ = picture.image_at(on_device_.get());
#endif
}

Picture Resident::fetch() const {
  Picture copy = picture_;
#if HAVE_CUDA
  if (on_device_) {
    cuda::check(cudaMemcpy(copy.bytes().data(), on_device_.get(), copy.bytes().size(),
                           cudaMemcpyDeviceToHost),
                "download");
  }
#endif
  return copy;
}

ResidentFloats::ResidentFloats(std::vector<float> values, [[maybe_unused]] Backend::Kind kind)
    : values_(std::move(values)) {
#if HAVE_CUDA
  if (kind == Backend::Kind::kCuda) on_device_ = cuda::upload<float>(values_, nullptr);
#endif
}

const std::vector<float>& ResidentFloats::fetch() {
#if HAVE_CUDA
  if (on_device_) {
    cuda::check(cudaMemcpy(values_.data(), on_device_.get(), values_.size() * sizeof(float),
                           cudaMemcpyDeviceToHost),
                "download");
  }
#endif
  return values_;
}

}  // namespace cudafilters::test
