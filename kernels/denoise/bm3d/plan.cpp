#include "kernels/denoise/bm3d/plan.h"

#include <bit>
#include <string>

#include "kernels/denoise/bm3d/shrink.h"

namespace cudafilters::denoise {
namespace {

constexpr int kPresetGroupSize = 16;
constexpr int kGroupBytesPerPixel = 32;

struct Search {
  int step, area;
};

constexpr Search preset_search(Preset preset) {
  if (preset == Preset::kFast) return {7, 32};
  return preset == Preset::kBalanced ? Search{4, 32} : Search{3, 48};
}

Search search_of(const Method& method) {
  Search search = preset_search(method.preset);
  if (method.block_step > 0) search.step = min(method.block_step, Method::kMaxBlockStep);
  if (method.search_radius > 0) {
    search.area = area_for_radius(min(method.search_radius, kMaxImageSide), search.step);
  }
  return search;
}

std::vector<Layer> layers_of(const Image& shape, Search search, int least_side) {
  const auto layer = [&](int first_channel, int channels) {
    const Plane& plane = shape.planes[first_channel];
    return Layer{first_channel, channels,
                 Axis(max(plane.width, least_side), search.step, search.area),
                 Axis(max(plane.height, least_side), search.step, search.area)};
  };
  // The second field of a two-row 4:2:0 frame has no chroma.
  if (shape.planes[1].empty()) return {layer(0, 1)};
  if (shape.chroma_shift_x == 0 && shape.chroma_shift_y == 0) return {layer(0, 3)};
  return {layer(0, 1), layer(1, 2)};
}

std::vector<Pass> passes_of(const Method& method) {
  const bool is_best = method.preset == Preset::kBest;
  if (method.basis == Basis::kFourier) {
    return {{Shrinker::kThreshold, true, {}}, {Shrinker::kWiener, is_best, {}}};
  }
  const bool by_preset = method.basis == Basis::kPreset;
  // The curves were fitted to groups of 16, and do harm in those of 4.
  if (!by_preset || !is_best || method.group_size == Method::kMinGroupSize) {
    return {{Shrinker::kThreshold, true, make_transform(by_preset ? Basis::kBior : method.basis)},
            {Shrinker::kWiener, is_best, make_transform(by_preset ? Basis::kDct : method.basis)}};
  }
  std::vector<Pass> passes;
  for (const FittedPass& pass : fitted_passes()) {
    passes.push_back({passes.empty() ? Shrinker::kThreshold : Shrinker::kFitted, pass.matches,
                      make_transform(pass.basis), pass.curves});
  }
  return passes;
}

// The most references whose windows hold one position. They pile up at the picture's edges.
int deepest_overlap(const Axis& axis) {
  int deepest = 1;
  for (int first = 0, last = 0; last < axis.cells; last++) {
    while (axis.window(first) + axis.side <= axis.window(last)) first++;
    deepest = max(deepest, min((last + 1) * kCellSide, axis.references) - first * kCellSide);
  }
  return deepest;
}

int max_narrow_weight(const Layer& layer) {
  const int groups = deepest_overlap(layer.x) * deepest_overlap(layer.y);
  return min(kMaxWeight, NarrowSums::kMaxCornerWeight / groups);
}

int batches_of(const Plan& plan) {
  const Layer& luma = plan.layers.front();
  const size_t matches = match_count(plan.group_size);
  const size_t group_bytes = plan.is_far
                                 ? matches * sizeof(uint32_t) + plan.group_size * sizeof(FarBlock)
                                 : matches * sizeof(Offset);
  const size_t budget = size_t{kGroupBytesPerPixel} * luma.x.size * luma.y.size;
  const int rows = static_cast<int>(budget / (group_bytes * kCellBlocks * luma.x.cells));
  return ceil_div(luma.y.cells, max(rows, 1));
}

}  // namespace

void Method::check() const {
  if (group_size == 0 || (group_size >= kMinGroupSize && group_size <= kMaxGroupSize &&
                          std::has_single_bit(static_cast<unsigned>(group_size)))) {
    return;
  }
  throw Error("group-size is " + std::to_string(group_size) +
              ". Set it to 4, 8, 16 or 32, or to 0 for the preset's.");
}

Plan make_plan(const Image& shape, const Method& method) {
  method.check();
  const Search search = search_of(method);
  Plan plan;
  plan.colour = shape.colour;
  plan.sample = shape.sample;
  plan.chroma_shift_y = shape.chroma_shift_y;
  plan.group_size = method.group_size > 0 ? method.group_size : kPresetGroupSize;
  plan.layers = layers_of(shape, search, min_side(match_count(plan.group_size)));
  plan.passes = passes_of(method);
  plan.is_fourier = method.basis == Basis::kFourier;
  plan.is_far = plan.is_fourier || search.area > kMaxWindow;
  for (Layer& layer : plan.layers) {
    layer.max_weight = plan.is_far ? kMaxWeight : max_narrow_weight(layer);
  }
  plan.batches = batches_of(plan);
  plan.is_slow = plan.is_far || search.step < preset_search(Preset::kBest).step;
  return plan;
}

}  // namespace cudafilters::denoise
