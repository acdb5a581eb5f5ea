#include "kernels/bm3d/bm3d.h"

#include "kernels/bm3d/backends.h"

namespace cudafilters::bm3d {
namespace {

constexpr int block_step(Preset preset) { return preset == Preset::kFast ? 7 : 4; }
static_assert(block_step(Preset::kBalanced) >= kMinStep && block_step(Preset::kFast) <= kBlock);

Plan make_plan(const Image& shape, Preset preset) {
  const auto layer = [&](int first_channel, int channels) {
    const Plane& plane = shape.planes[first_channel];
    return Layer{first_channel, channels, Axis(plane.width, block_step(preset)),
                 Axis(plane.height, block_step(preset))};
  };
  Plan plan{.transforms = {make_transform(Basis::kBior), make_transform(Basis::kDct)}};
  // The second field of a two-row 4:2:0 frame has no chroma.
  if (shape.planes[1].empty()) {
    plan.layers = {layer(0, 1)};
  } else if (shape.chroma_shift_x == 0 && shape.chroma_shift_y == 0) {
    plan.layers = {layer(0, 3)};
  } else {
    plan.layers = {layer(0, 1), layer(1, 2)};
  }
  return plan;
}

}  // namespace

std::unique_ptr<Denoiser> make_denoiser(const Image& shape, Preset preset, const Backend& backend) {
  const Plan plan = make_plan(shape, preset);
  return backend.kind == Backend::Kind::kCuda ? make_cuda_denoiser(plan, backend.stream)
                                              : make_cpu_denoiser(plan, backend.threads);
}

}  // namespace cudafilters::bm3d
