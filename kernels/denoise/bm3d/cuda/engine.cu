// Runs the camera's stages with a thread, or a team, for each element. Neighbours in a warp are
// neighbours in a row, so a tile's or a block's rows load as whole vectors, side by side.
#include <vector>

#include "kernels/core/cuda/launch.cuh"
#include "kernels/denoise/bm3d/camera/engine.h"

namespace cudafilters::denoise::camera {
namespace {

constexpr int kRows = 4;
constexpr int kThreads = kWholeWarp * kRows;

template <typename Own>
constexpr int kTeamSizeOf = 1;
template <typename Own>
requires(Own::kTeamSize > 1) constexpr int kTeamSizeOf<Own> = Own::kTeamSize;

template <typename Own>
__global__ __launch_bounds__(kThreads) void stage_kernel(const __grid_constant__ Own stage,
                                                         const __grid_constant__ Work work,
                                                         Range range) {
  static_assert(sizeof(Own) + sizeof(Work) + sizeof(Range) <= 4096, "the limit on arguments");
  const int x = (blockIdx.x * kWholeWarp + threadIdx.x) / kTeamSizeOf<Own>;
  const int y = blockIdx.y * kRows + threadIdx.y;
  cuda::await_previous_kernel();
  if (x < range.width && y < range.height) stage(work, x, y, blockIdx.z);
}

class CudaEngine final : public Engine {
 public:
  void* allocate(size_t bytes, Stream stream) override {
    return memory_.emplace_back(cuda::allocate_device<char>(max<size_t>(bytes, 1), stream)).get();
  }

  float* shared_float() override { return shared_.get(); }

  void run(const Stage& stage, const Work& work, Range range, Stream stream) override {
    if (range.width == 0 || range.height == 0) return;
    std::visit(
        [&]<typename Own>(const Own& own) {
          const dim3 grid(ceil_div(range.width * kTeamSizeOf<Own>, kWholeWarp),
                          ceil_div(range.height, kRows), range.depth);
          cuda::launch({stream, overlap_}, stage_kernel<Own>, grid, dim3(kWholeWarp, kRows), 0, own,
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

}  // namespace cudafilters::denoise::camera
