// The tiles that other GPUs would get. Choosing them needs no GPU.
#include <algorithm>
#include <utility>

#include "kernels/denoise/bm3d/bm3d.h"
#include "kernels/denoise/bm3d/cuda/tiling.h"
#include "kernels/denoise/bm3d/wide/wide.h"
#include "tests/kernels/bm3d_checks.h"

namespace cudafilters::test {
namespace {

namespace bm3d = denoise::bm3d;

constexpr int kKiB = 1024;
// The T4, A100, RTX 3060, RTX 4090 and H100.
constexpr cuda::Limits kGpus[] = {{64 * kKiB, 64 * kKiB, 40},
                                  {163 * kKiB, 164 * kKiB, 108},
                                  {99 * kKiB, 100 * kKiB, 28},
                                  {99 * kKiB, 100 * kKiB, 128},
                                  {227 * kKiB, 228 * kKiB, 132}};

bool tiles_fit(const bm3d::Plan& plan, const cuda::Limits& gpu) {
  const auto fits = [&](const bm3d::cuda::Tiling& tiling, size_t bytes) {
    return tiling.cells_x > 0 && tiling.cells_y > 0 &&
           std::cmp_less_equal(bytes, gpu.shared_bytes_per_block);
  };
  if (bm3d::wide::is_needed(plan)) {
    return fits(bm3d::cuda::choose_any_search_tiling(plan),
                bm3d::cuda::kMatchShapes[bm3d::cuda::kAnySearch].match_bytes());
  }
  return std::ranges::all_of(plan.passes, [&](const bm3d::Pass& pass) {
    const auto match = bm3d::cuda::choose_match_tiling(plan, pass, gpu);
    const auto filter = bm3d::cuda::choose_filter_tiling(plan, pass, gpu);
    return fits(match, bm3d::cuda::kMatchShapes.at(match.shape).match_bytes()) &&
           fits(filter, filter.shape.filter_bytes(pass.shrinker, filter.cells()));
  });
}

TEST(every_method_has_tiles_that_fit_each_gpu) {
  std::vector<Method> methods;
  for (const Preset preset : {Preset::kFast, Preset::kBalanced, Preset::kBest}) {
    for (int step = 0; step <= Method::kMaxBlockStep; step++) {
      for (int radius = 0; radius <= 30; radius++) {
        for (const int group : {4, 16, 32})
          methods.push_back({preset, Basis::kPreset, step, radius, group});
      }
    }
  }
  for (const Size size : {Size{1, 1}, Size{50, 1000}, Size{1920, 1080}}) {
    const Picture shape(GST_VIDEO_FORMAT_NV12, size.width, size.height);
    for (const Method& method : methods) {
      bm3d::Plan plan = bm3d::make_plan(shape.image(), method);
      for (const cuda::Limits& gpu : kGpus) {
        for (const bool minimises_latency : {false, true}) {
          plan.minimises_latency = minimises_latency;
          if (!tiles_fit(plan, gpu))
            ck_abort_msg("%s, in %d bytes", describe(shape, {}, method).c_str(),
                         gpu.shared_bytes_per_block);
        }
      }
    }
  }
}

}  // namespace
}  // namespace cudafilters::test
