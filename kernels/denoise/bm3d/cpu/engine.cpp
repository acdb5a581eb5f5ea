// Runs the camera's stages a row at a time, each compiled into its loop for every instruction set.
#include "kernels/denoise/bm3d/camera/engine.h"

#include <list>

#include "kernels/core/cpu/aligned.h"
#include "kernels/core/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/cpu/engine.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::camera::HWY_NAMESPACE {

template <typename Own>
HWY_NOINLINE HWY_FLATTEN void run_own_row(const Own& stage, const Work& work, int width, int y,
                                          int z) {
  // Copies, which no store can change.
  const Own own = stage;
  const Work fixed = work;
  for (int x = 0; x < width; x++) own(fixed, x, y, z);
}

void run_row(const Stage& stage, const Work& work, int width, int y, int z) {
  std::visit([&](const auto& own) HWY_ATTR { run_own_row(own, work, width, y, z); }, stage);
}

}  // namespace cudafilters::denoise::camera::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::camera {

HWY_EXPORT(run_row);

namespace {

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(int threads) : threads_(threads) {}

  void* allocate(size_t bytes, Stream /*stream*/) override {
    return memory_.emplace_back(bytes).data();
  }

  float* shared_float() override { return &shared_; }

  void run(const Stage& stage, const Work& work, Range range, Stream /*stream*/) override {
    threads_.for_each(range.height * range.depth, [&](int row, int /*slot*/) {
      HWY_DYNAMIC_DISPATCH(run_row)
      (stage, work, range.width, row % range.height, row / range.height);
    });
  }

 private:
  cpu::Threads threads_;
  std::list<cpu::AlignedVector<std::byte>> memory_;
  float shared_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(int threads) {
  return std::make_unique<CpuEngine>(threads);
}

}  // namespace cudafilters::denoise::camera
#endif
