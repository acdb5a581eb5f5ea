// Runs a portable kernel (range.h) on either back end. Include it last, and only in a .cpp file,
// because it has Highway compile the CPU's loop for every instruction set.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/range.h"

namespace cudafilters::cpu {

template <int64_t kTarget>
struct RowLoop;

}  // namespace cudafilters::cpu

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/core/cpu/row_loop-inl.h"
#include <hwy/foreach_target.h>

#include "kernels/core/cpu/row_loop-inl.h"

namespace cudafilters {
namespace cpu {

// Highway 1.0 cannot export a template, so this does its dispatch. A lower bit is a better target.
template <typename Kernel, int64_t kTargets = HWY_TARGETS>
auto best_row_loop([[maybe_unused]] int64_t supported) {
  constexpr int64_t kBest = kTargets & -kTargets;
  if constexpr (kBest != kTargets) {
    if ((supported & kBest) == 0) return best_row_loop<Kernel, kTargets - kBest>(supported);
  }
  return &RowLoop<kBest>::template run<Kernel>;
}

}  // namespace cpu

// Runs a kernel that has no CUDA launch.
template <typename Kernel>
void for_each_on_cpu(Executor& executor, Range range, const Kernel& kernel) {
  const auto run_row = cpu::best_row_loop<Kernel>(executor.cpu_targets());
  executor.threads().for_each(range.height * range.depth, [&](int row, int /*slot*/) {
    const int y = row % range.height;
    const int z = row / range.height;
    const bool is_chroma = range.depth == 3 && z > 0 && range.chroma_width > 0;
    if (!is_chroma || y < range.chroma_height)
      run_row(kernel, is_chroma ? range.chroma_width : range.width, y, z);
  });
}

// Calls kernel(x, y, z) throughout the range. CUDA work is only queued.
template <typename Kernel>
void for_each(Executor& executor, Range range, const Kernel& kernel) {
  if (range.width == 0 || range.height == 0) return;
  if (executor.is_cuda()) return cuda::for_each(executor.queue(), range, kernel);
  for_each_on_cpu(executor, range, kernel);
}

// Like for_each, but the CPU runs Batched{kernel}, which takes many elements in each call.
template <typename Batched, typename Kernel>
void for_each_batched(Executor& executor, Range range, const Kernel& kernel) {
  if (range.width == 0 || range.height == 0) return;
  if (executor.is_cuda()) return cuda::for_each(executor.queue(), range, kernel);
  for_each_on_cpu(executor, Batched::batches_of(range), Batched{kernel});
}

}  // namespace cudafilters
