#include "kernels/denoise/bm3d/plan.h"

#include <bit>
#include <string>

#include "kernels/denoise/bm3d/aggregate.h"

namespace cudafilters::denoise {

void Method::check() const {
  if (group_size == 0 || (group_size >= kMinGroupSize && group_size <= kMaxGroupSize &&
                          std::has_single_bit(static_cast<unsigned>(group_size)))) {
    return;
  }
  throw Error("group-size is " + std::to_string(group_size) +
              ". Set it to 4, 8, 16 or 32, or to 0 for the preset's.");
}

namespace bm3d {
namespace {

constexpr int kMaxGroupBytesPerPixel = 32;
// Up to this step, a large frame can keep the GPU busy for long enough to delay a stop.
constexpr int kMaxSlowStep = 2;

struct Search {
  int step, area;
};

constexpr Search preset_search(Preset preset) {
  if (preset == Preset::kFast) return {tuning::kFastStep, tuning::kFastArea};
  if (preset == Preset::kBest) return {tuning::kBestStep, tuning::kBestArea};
  return {tuning::kBalancedStep, tuning::kBalancedArea};
}

Search search_of(const Method& method) {
  Search search = preset_search(method.preset);
  if (method.block_step > 0) search.step = min(method.block_step, Method::kMaxBlockStep);
  if (method.search_radius > 0)
    search.area = area_for_radius(min(method.search_radius, kMaxImageSide), search.step);
  return search;
}

// The most references whose search windows contain one position. They pile up at the edges.
int deepest_overlap(const Axis& axis) {
  int deepest = 1;
  for (int first = 0, last = 0; last < axis.cells; last++) {
    while (axis.window_start(first) + axis.window_side <= axis.window_start(last)) first++;
    deepest = max(deepest, min((last + 1) * kCellSide, axis.references) - first * kCellSide);
  }
  return deepest;
}

std::vector<Layer> layers_of(const Image& shape, Search search, int min_side) {
  const auto layer = [&](int first_channel, int channels) {
    const Plane& plane = shape.planes[first_channel];
    const Axis x(max(plane.width, min_side), search.step, search.area);
    const Axis y(max(plane.height, min_side), search.step, search.area);
    const int groups_at_a_corner = deepest_overlap(x) * deepest_overlap(y);
    return Layer{first_channel, channels, x, y,
                 min(kMaxWeight, TiledPrecision::kMaxCornerWeight / groups_at_a_corner)};
  };
  // Besides grey, the bottom field of a 4:2:0 frame of two rows has no chroma.
  if (shape.planes[1].empty()) return {layer(0, 1)};
  if (shape.chroma_shift_x == 0 && shape.chroma_shift_y == 0) return {layer(0, 3)};
  return {layer(0, 1), layer(1, 2)};
}

std::vector<Pass> passes_of(const Method& method) {
  const bool is_best = method.preset == Preset::kBest;
  const bool by_preset = method.basis == Basis::kPreset;
  // The curves were fitted to groups of 16, and do harm in groups of 4.
  if (!by_preset || !is_best || method.group_size == Method::kMinGroupSize) {
    const Basis first = by_preset ? Basis::kBior : method.basis;
    const Basis second = by_preset ? Basis::kDct : method.basis;
    return {{Shrinker::kThreshold, true, first, make_transform(first)},
            {Shrinker::kWiener, is_best, second, make_transform(second)}};
  }
  std::vector<Pass> passes;
  for (const LearnedPass& pass : learned_passes()) {
    passes.push_back({passes.empty() ? Shrinker::kThreshold : Shrinker::kLearned, pass.matches,
                      Basis::kPreset, make_transform(pass), &pass.curves});
  }
  return passes;
}

// Two matchings gain more if their reference blocks differ. The shifted blocks must still cover the
// picture, and lie in their search areas.
int grid_shift(const Method& method, int step) {
  const int shift = min(step / 2, kBlock - step);
  return method.search_radius > 0 ? min(shift, method.search_radius) : shift;
}

// Among noisy blocks, a larger area finds few better matches. So only matching on a pilot searches
// the preset's full area.
void set_grids(const Method& method, Plan& plan) {
  std::vector<Layer> layers = plan.layers;
  for (Pass& pass : plan.passes) {
    const bool is_first = pass.shrinker == Shrinker::kThreshold;
    for (size_t i = 0; pass.matches && i < layers.size(); i++) {
      layers[i] = plan.layers[i];
      for (Axis* axis : {&layers[i].x, &layers[i].y}) {
        if (!is_first) {
          axis->shift = grid_shift(method, axis->step);
        } else if (method.search_radius == 0) {
          *axis = {axis->size, axis->step, min(axis->area, tuning::kMaxNoisyArea)};
        }
      }
    }
    pass.layers = layers;
  }
}

}  // namespace

int Plan::batches_for(size_t bytes_per_group) const {
  const Layer& luma = layers.front();
  const size_t budget = size_t{kMaxGroupBytesPerPixel} * luma.x.size * luma.y.size;
  const int rows = static_cast<int>(budget / (bytes_per_group * kCellBlocks * luma.x.cells));
  return ceil_div(luma.y.cells, max(rows, 1));
}

Plan make_tiled_plan(const Image& shape, const Method& method) {
  method.check();
  const Search search = search_of(method);
  Plan plan;
  plan.colour = shape.colour;
  plan.sample = shape.sample;
  plan.chroma_shift = {shape.chroma_shift_x, shape.chroma_shift_y};
  plan.basis = method.basis;
  plan.search_area = search.area;
  plan.group_size = method.group_size > 0 ? method.group_size : tuning::kGroupSize;
  plan.layers = layers_of(shape, search, plan.min_side());
  plan.passes = passes_of(method);
  set_grids(method, plan);
  plan.batches = plan.batches_for(match_count(plan.group_size) * sizeof(Offset));
  static_assert(2 * tuning::kBalancedStep <= kBlock);
  plan.uses_settling = method.preset == Preset::kBalanced && method.block_step == 0 &&
                       plan.group_size == tuning::kGroupSize;
  plan.is_slow = search.step <= kMaxSlowStep;
  return plan;
}

}  // namespace bm3d
}  // namespace cudafilters::denoise
