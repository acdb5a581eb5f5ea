// Runs the camera's stages with a thread for each element. Neighbours in a warp are neighbours in a
// row, so a tile's or a block's rows load as whole vectors, side by side.
#include <vector>

#include "kernels/bm3d/camera/engine.h"
#include "kernels/cuda/launch.cuh"

namespace cudafilters::bm3d::camera {
namespace {

// Small, since a block's transform takes many registers and some ranges have few elements.
constexpr int kColumns = 32;
constexpr int kRows = 2;
constexpr int kThreads = kColumns * kRows;

template <typename Own>
__global__ __launch_bounds__(kThreads) void stage_kernel(const __grid_constant__ Own stage,
                                                         const __grid_constant__ Work work,
                                                         Range range) {
  static_assert(sizeof(Own) + sizeof(Work) + sizeof(Range) <= 4096, "the limit on arguments");
  const int x = blockIdx.x * kColumns + threadIdx.x;
  const int y = blockIdx.y * kRows + threadIdx.y;
  cuda::await_previous_kernel();
  if (x < range.width && y < range.height) stage(work, x, y, blockIdx.z);
}

class CudaEngine final : public Engine {
 public:
  void* allocate(size_t bytes, Stream stream) override {
    return memory_.emplace_back(cuda::allocate_device<char>(greater<size_t>(bytes, 1), stream))
        .get();
  }

  float* shared_float() override { return shared_.get(); }

  void run(const Stage& stage, const Work& work, Range range, Stream stream) override {
    if (range.width == 0 || range.height == 0) return;
    const dim3 grid(ceil_div(range.width, kColumns), ceil_div(range.height, kRows), range.depth);
    std::visit(
        [&]<typename Own>(const Own& own) {
          cuda::launch({stream, overlap_}, stage_kernel<Own>, grid, dim3(kColumns, kRows), 0, own,
                       work, range);
        },
        stage);
  }

 private:
  bool overlap_ = cuda::kernels_may_overlap();
  std::vector<cuda::DeviceMemory<char>> memory_;
  cuda::PinnedMemory<float> shared_ = cuda::allocate_pinned<float>();
};

}  // namespace

std::unique_ptr<Engine> make_cuda_engine() { return std::make_unique<CudaEngine>(); }

}  // namespace cudafilters::bm3d::camera
