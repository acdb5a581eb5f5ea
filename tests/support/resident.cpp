#include "tests/support/resident.h"

#include <algorithm>

#if HAVE_CUDA
#include "kernels/core/cuda/runtime.h"
#endif

namespace cudafilters::test {

void download(const void* from, [[maybe_unused]] Backend::Kind kind, std::span<std::byte> to) {
#if HAVE_CUDA
  if (kind == Backend::Kind::kCuda)
    return cuda::check(cudaMemcpy(to.data(), from, to.size(), cudaMemcpyDeviceToHost), "download");
#endif
  std::copy_n(static_cast<const std::byte*>(from), to.size(), to.data());
}

Picture Resident::fetch() const {
  Picture copy = picture_;
  copy.bytes() = bytes_.fetch();
  return copy;
}

}  // namespace cudafilters::test
